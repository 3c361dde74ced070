import type { Clock } from '../../base/clock.js';
import type { Endpoint } from '../endpoint.js';
import { subnetKey, type Addressee, type Contact } from './contact.js';
import { isImplausiblyNear } from './liars.js';
import { compareDistance } from './node-id.js';
import { K } from './routing-table.js';

/** Queries in flight. */
const ALPHA = 3;
/** Nearly every live node answers sooner. After this another is asked too, though a late reply still counts. */
const SLOW_MS = 1000;
/** A network of ten million takes about 40. Only liars can go on naming closer nodes. */
export const MAX_QUERIES = 100;
const MAX_CANDIDATES = 64;

export interface Lookup {
  target: Buffer;
  seeds: readonly Contact[];
  /** Asked at once, whatever their distance. */
  routers: readonly Endpoint[];
  /** Gives the nodes that the addressee names, or nothing if it did not answer. It calls `onSent` as the query leaves. */
  ask(to: Addressee, onSent: () => void): Promise<readonly Contact[] | undefined>;
  clock: Clock;
  signal: AbortSignal;
}

/** Kademlia's iterative lookup. It asks no node twice, and ends when the K nearest that it knows have all answered. */
export function lookUp(lookup: Lookup): Promise<void> {
  const { target, seeds, routers, clock, signal } = lookup;
  const subnets = new Set(routers.map(subnetKey));
  const asked = new Set<Addressee>();
  const inFlight = new Set<Addressee>();
  const slow = new Set<Addressee>();
  let nearest: Contact[] = [];

  // Whoever has a subnet has many addresses, and could fill the lookup with them.
  const consider = (contacts: readonly Contact[]): void => {
    for (const contact of contacts) {
      const subnet = subnetKey(contact);
      if (!subnets.has(subnet)) nearest.push(contact);
      subnets.add(subnet);
    }
    nearest = nearest.sort((a, b) => compareDistance(target, a.id, b.id)).slice(0, MAX_CANDIDATES);
  };
  // Invented nodes would push all true ones out, so one reply may bring only one that looks invented.
  const believable = (contacts: readonly Contact[]): Contact[] => {
    const first = contacts.find((contact) => isImplausiblyNear(target, contact));
    return contacts.filter((contact) => contact === first || !isImplausiblyNear(target, contact));
  };

  return new Promise((resolve, reject) => {
    const ask = async (to: Addressee): Promise<void> => {
      let cancelTimer: (() => void) | undefined;
      const markSlow = (): void => {
        slow.add(to);
        advance();
      };
      asked.add(to);
      inFlight.add(to);
      const contacts = await lookup.ask(to, () => (cancelTimer = clock.after(SLOW_MS, markSlow)));
      cancelTimer?.();
      inFlight.delete(to);
      slow.delete(to);
      if (contacts) consider(believable(contacts));
      else nearest = nearest.filter((contact) => contact !== to);
      advance();
    };
    const advance = (): void => {
      for (const contact of nearest.filter((contact) => !slow.has(contact)).slice(0, K)) {
        if (signal.aborted || inFlight.size - slow.size >= ALPHA || asked.size >= MAX_QUERIES) break;
        if (!asked.has(contact)) ask(contact).catch(reject);
      }
      if (inFlight.size === 0 || signal.aborted) resolve();
    };
    consider(seeds);
    for (const router of routers) {
      // A dead router must not hold up the nodes that a live one names.
      slow.add(router);
      ask(router).catch(reject);
    }
    advance();
  });
}
