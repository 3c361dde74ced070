import type { Clock } from '../../base/clock.js';
import { familyOf, type Family } from '../endpoint.js';
import type { Purpose } from './budget.js';
import type { Addressee, Contact } from './contact.js';
import type { LocalNode, LocalNodes } from './local-nodes.js';
import { lookUp } from './lookup.js';
import type { Question } from './packets.js';
import type { Routers } from './routers.js';
import { K } from './routing-table.js';
import type { Answered, Rpc } from './rpc.js';

export interface Walk {
  question: Question & { target: Buffer };
  purpose: Purpose;
  signal: AbortSignal;
  /** Further nodes to start from. */
  seeds?: readonly Contact[] | undefined;
  /** A node that is joining. While its table is thin, it asks the routers itself. */
  joiner?: LocalNode;
  /** Is awaited before each query. */
  ready?(): Promise<void>;
  onAnswered?(answered: Answered): void;
}

/** Runs lookups from our tables, or from the routers while those know nobody who answers. */
export class Navigator {
  constructor(
    private readonly nodes: LocalNodes,
    private readonly routers: Routers,
    private readonly rpc: Rpc,
    private readonly clock: Clock,
    private readonly closed: AbortSignal,
  ) {}

  /** IPv4 and IPv6 are separate networks (BEP 32), so each gets a lookup. */
  async walkAll(walk: Walk): Promise<void> {
    await Promise.all(this.nodes.families.map((family) => this.walk(family, walk)));
  }

  async walk(family: Family, walk: Walk): Promise<void> {
    const { question, purpose, signal, joiner } = walk;
    const { target } = question;
    const now = this.clock.now();
    const { table } = this.nodes.nearest(family, target);
    const isLost = table.closest(target, now).length < (joiner ? K : 1);
    const routers = isLost ? await this.routers.pick(family, this.closed) : [];
    const inFamily = (contact: Contact): boolean => familyOf(contact.address) === family;
    const seeds = [...(walk.seeds ?? []).filter(inFamily), ...table.closest(target, now, 'questionable')];
    if (seeds.length === 0) seeds.push(...table.closest(target, now, 'bad'));
    const ask = async (to: Addressee, onSent: () => void): Promise<Contact[] | undefined> => {
      await walk.ready?.();
      const outcome = await this.rpc.ask(to, question, { purpose, signal, via: to.id ? undefined : joiner, onSent });
      if (typeof outcome === 'string') return undefined;
      walk.onAnswered?.(outcome);
      return outcome.contacts.filter(inFamily);
    };
    await lookUp({ target, seeds, routers, ask, clock: this.clock, signal });
  }
}
