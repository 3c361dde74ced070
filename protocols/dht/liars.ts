import { LRUCache } from 'lru-cache';
import { formatEndpoint, type Endpoint } from '../endpoint.js';
import type { Contact } from './contact.js';
import { sharedBits } from './node-id.js';

/** Among ten million nodes, one target in 400 has a node this near by chance. */
const IMPLAUSIBLE_BITS = 32;
const IMPLAUSIBLE_NODES_TO_JUDGE = 3;
const [MAX_LIARS, MAX_TESTED] = [50_000, 10_000];

/** Whether a node is so near to the target that its ID was most likely made up for it. */
export function isImplausiblyNear(target: Buffer, { id }: Contact): boolean {
  return sharedBits(target, id) >= IMPLAUSIBLE_BITS;
}

/** The nodes that were caught inventing nodes or peers. Only an answer about a made-up target is proof. */
export class Liars {
  caught = 0;
  private readonly liars = new LRUCache<string, true>({ max: MAX_LIARS });
  private readonly tests = new LRUCache<string, Promise<void>>({ max: MAX_TESTED });

  has(node: Endpoint): boolean {
    return this.liars.has(formatEndpoint(node));
  }

  /** Judges the nodes that `node` named for a random target, which nobody can have settled next to. */
  judgeContacts(node: Endpoint, randomTarget: Buffer, contacts: readonly Contact[]): void {
    const implausible = contacts.filter((contact) => isImplausiblyNear(randomTarget, contact));
    if (implausible.length >= IMPLAUSIBLE_NODES_TO_JUDGE) this.add(node);
  }

  /** Puts a node to the test once. `knowsMadeUpHash` asks it for the peers of a hash that nobody has. */
  test(node: Endpoint, knowsMadeUpHash: () => Promise<boolean>): Promise<void> {
    const key = formatEndpoint(node);
    const test = this.tests.get(key) ?? knowsMadeUpHash().then((lies) => (lies ? this.add(node) : undefined));
    this.tests.set(key, test);
    return test;
  }

  private add(node: Endpoint): void {
    if (!this.has(node)) this.caught++;
    this.liars.set(formatEndpoint(node), true);
  }
}
