import { LRUCache } from 'lru-cache';
import { formatEndpoint, type Endpoint } from '../endpoint.js';
import type { Contact } from './contact.js';
import { sharedBits } from './node-id.js';

/** Among ten million nodes, one target in 400 has a node this near by chance. */
const IMPLAUSIBLE_BITS = 32;
const IMPLAUSIBLE_NODES_TO_JUDGE = 3;
const MAX_LIARS = 50_000;

/** Whether a node is so near to the target that its ID was most likely made up for it. */
export function isImplausiblyNear(target: Buffer, { id }: Contact): boolean {
  return sharedBits(target, id) >= IMPLAUSIBLE_BITS;
}

/** The nodes that were caught inventing nodes. They would lead lookups astray, and are no longer asked. */
export class Liars {
  caught = 0;
  private readonly liars = new LRUCache<string, true>({ max: MAX_LIARS });

  has(node: Endpoint): boolean {
    return this.liars.has(formatEndpoint(node));
  }

  /** Judges the nodes that `node` named for a random target, which nobody can have settled next to. */
  judgeContacts(node: Endpoint, randomTarget: Buffer, contacts: readonly Contact[]): void {
    const implausible = contacts.filter((contact) => isImplausiblyNear(randomTarget, contact));
    if (implausible.length < IMPLAUSIBLE_NODES_TO_JUDGE) return;
    if (!this.has(node)) this.caught++;
    this.liars.set(formatEndpoint(node), true);
  }
}
