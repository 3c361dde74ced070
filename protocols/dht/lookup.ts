import type { Endpoint } from '../endpoint.js';
import { hostKey, type Addressee, type Contact } from './contact.js';
import { compareDistance } from './node-id.js';
import { K } from './routing-table.js';

/** Queries in flight. */
const ALPHA = 3;
/** A network of ten million takes about 40. Only liars can go on naming closer nodes. */
export const MAX_QUERIES = 100;
const MAX_CANDIDATES = 64;

export interface Lookup {
  target: Buffer;
  seeds: readonly Contact[];
  /** Asked at once, whatever their distance. */
  routers: readonly Endpoint[];
  /** Gives the nodes that the addressee names, or nothing if it did not answer. */
  ask(to: Addressee): Promise<readonly Contact[] | undefined>;
  signal: AbortSignal;
}

/** Kademlia's iterative lookup. It asks no node twice, and ends when the K nearest that it knows have all answered. */
export async function lookUp(lookup: Lookup): Promise<void> {
  const { target, seeds, routers, signal } = lookup;
  const known = new Set(routers.map(hostKey));
  const asked = new Set<Addressee>();
  const inFlight = new Set<Promise<void>>();
  let nearest: Contact[] = [];
  let busy = 0;

  const consider = (contacts: readonly Contact[]): void => {
    for (const contact of contacts) {
      const host = hostKey(contact);
      if (!known.has(host)) nearest.push(contact);
      known.add(host);
    }
    nearest = nearest.sort((a, b) => compareDistance(target, a.id, b.id)).slice(0, MAX_CANDIDATES);
  };
  const start = (to: Addressee, weight: number): void => {
    asked.add(to);
    busy += weight;
    const query = lookup.ask(to).then((contacts) => {
      inFlight.delete(query);
      busy -= weight;
      if (contacts) consider(contacts);
      else nearest = nearest.filter((contact) => contact !== to);
    });
    inFlight.add(query);
  };

  consider(seeds);
  // A dead router must not hold up the nodes that a live one names.
  for (const router of routers) start(router, 0);
  while (!signal.aborted) {
    for (const contact of nearest.slice(0, K)) {
      if (busy < ALPHA && asked.size < MAX_QUERIES && !asked.has(contact)) start(contact, 1);
    }
    if (inFlight.size === 0) return;
    await Promise.race(inFlight);
  }
}
