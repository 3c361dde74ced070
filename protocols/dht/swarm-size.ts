import { hash } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { compactEndpoint } from '../endpoint.js';
import { peersIn } from './contact.js';
import type { Dht } from './dht.js';
import type { Answered } from './rpc.js';

const FILTER_BYTES = 256;
const FILTER_BITS = FILTER_BYTES * 8;

export interface SwarmSize {
  seeders: number;
  leechers: number;
}

/** BEP 33's Bloom filter of addresses. */
export class AddressFilter {
  private readonly bytes = Buffer.alloc(FILTER_BYTES);

  add(address: string): void {
    for (const bit of bitsOf(address)) this.bytes[bit >> 3] = this.bytes.readUInt8(bit >> 3) | (1 << (bit & 7));
  }

  has(address: string): boolean {
    return bitsOf(address).every((bit) => this.isSet(bit));
  }

  /** A full filter is left out: it would take over 8,000 peers, and is the usual shape of a lie. */
  merge(other: Buffer | undefined): void {
    if (other?.length !== FILTER_BYTES || other.every((byte) => byte === 0xff)) return;
    other.forEach((byte, at) => (this.bytes[at] = this.bytes.readUInt8(at) | byte));
  }

  estimate(): number {
    let unset = 0;
    for (let bit = 0; bit < FILTER_BITS; bit++) if (!this.isSet(bit)) unset++;
    return Math.abs(Math.log(Math.max(unset, 1) / FILTER_BITS) / (2 * Math.log(1 - 1 / FILTER_BITS)));
  }

  private isSet(bit: number): boolean {
    return (this.bytes.readUInt8(bit >> 3) & (1 << (bit & 7))) !== 0;
  }
}

/** Estimates a swarm from the nodes that store its peers. Gives nothing if no node answered. */
export async function scrapeSwarm(dht: Dht, target: Buffer, signal: AbortSignal): Promise<SwarmSize | undefined> {
  const [seeders, leechers] = [new AddressFilter(), new AddressFilter()];
  const listed = new Set<string>();
  let answers = 0;
  const onAnswered = ({ reply }: Answered): void => {
    answers++;
    seeders.merge(reply.seedFilter);
    leechers.merge(reply.leecherFilter);
    if (!reply.seedFilter && !reply.leecherFilter) for (const { address } of peersIn(reply)) listed.add(address);
  };
  setMaxListeners(0, signal);
  const question = { method: 'get_peers', target, scrape: true } as const;
  await dht.navigator.walkAll({ question, purpose: 'lookup', signal, onAnswered });
  // A node without BEP 33 lists peers and can't say which are seeds.
  for (const address of listed) if (!seeders.has(address)) leechers.add(address);
  if (answers === 0 || signal.aborted) return undefined;
  return { seeders: Math.round(seeders.estimate()), leechers: Math.round(leechers.estimate()) };
}

function bitsOf(address: string): number[] {
  const digest = hash('sha1', compactEndpoint({ address, port: 0 }).subarray(0, -2), 'buffer');
  return [digest.readUInt16LE(0) % FILTER_BITS, digest.readUInt16LE(2) % FILTER_BITS];
}
