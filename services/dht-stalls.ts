import { causeOf } from '../base/errors.js';
import type { Stage } from '../engine/stage.js';
import { every } from '../base/clock.js';
import type { Dht } from '../protocols/dht/dht.js';
import { UNREACHABLE_AFTER_MS } from '../protocols/dht/health.js';

const CHECK_MS = 2000;
const REPEAT_MS = 15 * 60_000;
const [JOIN_MS, SILENCE_MS, RECENT_MS] = [7000, 30_000, 60_000];
/** About half of the public DHT's nodes answer. */
const [LOW_REPLY_RATE, QUERIES_TO_JUDGE, UNANSWERED_TO_JUDGE] = [0.15, 500, 10];
const [WAITING_TO_JUDGE, LASTING_MS] = [100, 60_000];
const ROUTERS_NAMED = 5;

interface Stall {
  /** It is told once it has lasted this long. */
  afterMs: number;
  /** The likely cause, while the stall lasts. */
  cause(dht: Dht): string | false;
  /** Is told when it has passed. */
  over?: string;
}

const STALLS: Stall[] = [
  {
    afterMs: JOIN_MS,
    cause: (dht) => !dht.routers.isEmpty && dht.health.lastReplyAt === undefined && notJoined(dht),
    over: 'joined the DHT',
  },
  {
    afterMs: SILENCE_MS,
    cause: (dht) =>
      dht.health.lastReplyAt !== undefined &&
      dht.health.unanswered >= UNANSWERED_TO_JUDGE &&
      `no node answers any more. ${sendTrouble(dht) ?? "The connection may be down, or the router's table full."} Still trying.`,
    over: 'nodes answer again',
  },
  {
    afterMs: 0,
    cause: (dht) =>
      recentSendError(dht)?.code === 'EPERM' &&
      'the system refuses to send: a firewall forbids it, or the connection table is full. Backing off; if it recurs, lower flows.',
  },
  {
    afterMs: LASTING_MS,
    cause: ({ health }) =>
      health.queries > QUERIES_TO_JUDGE &&
      health.unanswered < QUERIES_TO_JUDGE / 10 &&
      (health.replyRate ?? 1) < LOW_REPLY_RATE &&
      'few queries get a reply. The router or the link is likely overloaded: lower flows.',
  },
  {
    afterMs: UNREACHABLE_AFTER_MS,
    cause: ({ health, settings, nodes }) =>
      !settings.readOnly &&
      health.lastReplyAt !== undefined &&
      !health.isReachable &&
      `no stranger has reached UDP ${portsOf({ nodes })}, so a router or firewall likely blocks the way in. Sampling still works; to see announces too, forward the ports.`,
    over: 'the nodes are reachable from outside',
  },
  {
    afterMs: LASTING_MS,
    cause: ({ settings }) =>
      settings.budget.waiting.flows > WAITING_TO_JUDGE &&
      settings.budget.flowsHeldBy === 'destinations_per_second' &&
      'lookups and connections are waiting for destinations_per_second. Raise it if your router can bear more.',
  },
  {
    afterMs: LASTING_MS,
    cause: ({ settings }) =>
      settings.budget.waiting.packets > WAITING_TO_JUDGE &&
      'queries are waiting for packets_per_second. Raise it if your link can bear more.',
  },
  {
    afterMs: 5 * LASTING_MS,
    cause: ({ sampler }) => sampler?.pace === 0 && 'sampling is paused until resolve has worked off its queue.',
  },
];

/** Logs the likely cause of each stall, and again now and then while it lasts. */
export function watchForStalls(dht: Dht, stage: Stage): void {
  const { clock } = dht;
  const watched = STALLS.map((stall) => ({ stall, fineAt: clock.now(), toldAt: -Infinity, isTold: false }));
  const stop = every(clock, CHECK_MS, () => {
    const now = clock.now();
    for (const state of watched) {
      const cause = state.stall.cause(dht);
      if (!cause) {
        if (state.isTold && state.stall.over) stage.info(state.stall.over);
        Object.assign(state, { fineAt: now, isTold: false });
      } else if (now - state.fineAt >= state.stall.afterMs && now - state.toldAt >= REPEAT_MS) {
        stage.warn(cause);
        Object.assign(state, { toldAt: now, isTold: true });
      }
    }
  });
  dht.closed.addEventListener('abort', stop);
}

/** As in `port 6881` or `ports 6881-6888`. */
export function portsOf({ nodes }: Pick<Dht, 'nodes'>): string {
  const ports = nodes.of(nodes.families[0] ?? 4).map(({ endpoint }) => endpoint.port);
  const [first = 0] = ports;
  if (ports.length === 1) return `port ${first}`;
  if (ports.every((port, index) => port === first + index)) return `ports ${first}-${ports.at(-1)}`;
  return ports.length > 8 ? `port ${first} and ${ports.length - 1} others` : `ports ${ports.join(', ')}`;
}

function notJoined(dht: Dht): string {
  const routers = dht.routers.obstacles();
  const named = routers.slice(0, ROUTERS_NAMED).map(({ router, obstacle }) => `${router}: ${obstacle ?? 'no reply'}`);
  const wasAsked = routers.some(({ obstacle }) => obstacle === undefined);
  const advice = wasAsked ? (sendTrouble(dht) ?? 'Outgoing UDP may be blocked, or they are down.') : '';
  return `no bootstrap node answers (${named.join('; ')}). ${advice} Still trying; \`bootstrap\` names others.`.replace(
    '  ',
    ' ',
  );
}

function sendTrouble(dht: Dht): string | undefined {
  const error = recentSendError(dht);
  return error && `Sending fails: ${causeOf(error)}.`;
}

/** A missing IPv6 route is left out where there is IPv4 too, since it is common and does no harm. */
function recentSendError({ health, clock, nodes }: Dht): NodeJS.ErrnoException | undefined {
  const failure = health.sendErrors[nodes.families[0] ?? 4];
  return failure && clock.now() - failure.at < RECENT_MS ? failure.error : undefined;
}
