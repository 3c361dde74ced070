import { currentTicket, JointTicket, under, type Ticket } from '../ticket.js';
import { Gap } from './gap.js';
import type { Inlet } from './inlet.js';
import { observed, type Observation } from './observed.js';
import type { SubscriberChain } from './subscriber-chain.js';

/** A gap of this many events is no longer a run of drops that will soon end. */
const NOTABLE_GAP = 100_000;

/** The way from the watched stage to one of the stages after the operators. */
interface Route {
  gap: Gap | undefined;
  /** The operators have given an earlier event after a later one came. */
  keepsEvents: boolean;
  /** A gap has been closed with nothing of it ever coming out, so these operators drop events. */
  hasDropped: boolean;
  /** During one delivery: whether anything came out, and whether anything was that event's own result. */
  sawOutput: boolean;
  sawResult: boolean;
}

/**
 * Tells from outside whether RxJS operators have dropped an event or kept it. An event without a result opens a gap.
 * A later event's own result closes it, if the operators have nothing in hand: what came before is then out or gone.
 */
export class Watch implements Observation {
  isAccounted = false;
  isHeld = false;
  /** The watched stage has completed. */
  hasEnded = false;
  readonly holds = { count: 0 };
  private readonly routes = new Map<Inlet, Route>();
  private input: unknown;

  constructor(
    private readonly chain: SubscriberChain<Inlet>,
    /** The inlet that subscribed to the watched stage. */
    readonly owner: Inlet,
    inlets: readonly Inlet[],
  ) {
    for (const inlet of inlets) {
      this.routes.set(inlet, {
        gap: undefined,
        keepsEvents: false,
        hasDropped: false,
        sawOutput: false,
        sawResult: false,
      });
      inlet.watches.add(this);
    }
  }

  get hasGap(): boolean {
    for (const { gap } of this.routes.values()) if (gap) return true;
    return false;
  }

  /** Whether subscribing to the operators afresh might throw events away. */
  get mayHaveEvents(): boolean {
    const mayKeep = ({ gap, keepsEvents, hasDropped }: Route): boolean =>
      gap !== undefined && (keepsEvents || !hasDropped || this.chain.hasBuffer || this.chain.openWork > gap.openWork);
    return this.holds.count > 0 || [...this.routes.values()].some(mayKeep);
  }

  deliver(event: unknown, to: { next(event: unknown): void }): void {
    const [ticket, outer, openWork] = [currentTicket(), observed.now, this.chain.openWork];
    this.input = event;
    this.isAccounted = this.isHeld = false;
    observed.now = this;
    try {
      if (ticket && this.hasGap) under(this.withGaps(ticket), () => to.next(event));
      else to.next(event);
    } finally {
      observed.now = outer;
    }
    for (const [inlet, route] of this.routes) {
      if (ticket?.isAwaited) this.judge(inlet, route, ticket, openWork);
      route.sawOutput = route.sawResult = false;
    }
  }

  /** A hold that is taken while a gap is open may be for one of the gap's events. */
  withGaps(ticket: Ticket): Ticket {
    return new JointTicket([ticket, ...[...this.routes.values()].flatMap(({ gap }) => gap?.ticket ?? [])]);
  }

  arrive(inlet: object, output: unknown): void {
    const route = this.routes.get(inlet as Inlet);
    if (!route) return;
    route.sawOutput = true;
    if (route.gap) route.gap.outputs++;
    if (!route.gap?.gave(output, this.input)) route.sawResult = true;
    else if (!route.keepsEvents) {
      route.keepsEvents = true;
      (inlet as Inlet).warnOfKeeping();
    }
  }

  /** For when the operators have given all that they will on this route. */
  closeGap(inlet: Inlet): void {
    const route = this.routes.get(inlet);
    const gap = route?.gap;
    if (!gap) return;
    route.gap = undefined;
    inlet.closeGap(gap);
  }

  /** For an inlet that turns out to be fed from elsewhere, or by a new subscription. */
  forget(inlet: Inlet): void {
    this.closeGap(inlet);
    this.routes.delete(inlet);
    inlet.watches.delete(this);
  }

  private judge(inlet: Inlet, route: Route, ticket: Ticket, openWork: number): void {
    const hasResult = route.sawResult || this.isHeld;
    if (!route.gap && (hasResult || this.isAccounted)) return;
    if (this.isAccounted && !route.sawOutput && !this.isHeld) return;
    const gap = (route.gap ??= inlet.openGap(new Gap(this.input, ticket, openWork)));
    gap.inputs++;
    const isEmptied = this.chain.openWork <= gap.openWork && (!route.keepsEvents || gap.outputs >= gap.inputs);
    if (hasResult && isEmptied) {
      route.hasDropped = true;
      return this.closeGap(inlet);
    }
    gap.add(this.input, ticket);
    if (gap.inputs === NOTABLE_GAP) inlet.warnOfKeeping();
  }
}
