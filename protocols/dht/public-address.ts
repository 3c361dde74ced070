import { compactEndpoint, familyOf, scopeOf, type Endpoint, type Family } from '../endpoint.js';
import { readCompact } from './contact.js';

const [VOTERS, MIN_VOTES, MAJORITY] = [32, 5, 2 / 3];
/** A /24 or a /48 has one vote. */
const NETWORK_BYTES = { 4: 3, 6: 6 };

/** Learns our public address from what replies say it is (BEP 42). One liar, or one network of them, can't decide it. */
export class PublicAddress {
  readonly known: Partial<Record<Family, string>> = {};
  private readonly votes = { 4: new Map<string, string>(), 6: new Map<string, string>() };

  /** Gives the address if this vote has newly decided it. */
  vote(voter: Endpoint, seenAs: Buffer | undefined): string | undefined {
    const family = familyOf(voter.address);
    const { address } = (seenAs && readCompact(seenAs)) ?? {};
    if (address === undefined || familyOf(address) !== family || scopeOf(address) !== 'public') return undefined;
    const votes = this.votes[family];
    const network = compactEndpoint(voter).toString('hex', 0, NETWORK_BYTES[family]);
    const [oldest = network] = votes.keys();
    if (!votes.delete(network) && votes.size === VOTERS) votes.delete(oldest);
    votes.set(network, address);
    if (address === this.known[family]) return undefined;
    const agreeing = [...votes.values()].filter((vote) => vote === address).length;
    return agreeing >= MIN_VOTES && agreeing > votes.size * MAJORITY ? (this.known[family] = address) : undefined;
  }
}
