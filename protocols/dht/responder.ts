import type { Endpoint, Family } from '../endpoint.js';
import type { Query } from '../krpc.js';
import type { LocalNode, LocalNodes } from './local-nodes.js';
import { encodeAnswer, encodeError, type Answer } from './packets.js';
import { PeerStore, SAMPLE_INTERVAL_MS } from './peer-store.js';
import { Tokens } from './tokens.js';

export interface Refusal {
  code: 203 | 204;
  message: string;
}

const malformed = (message: string): Refusal => ({ code: 203, message });

/** The peer that an `announce_peer` names. */
export function announcedBy({ impliedPort, port = 0 }: Query, from: Endpoint): Endpoint {
  return { address: from.address, port: impliedPort ? from.port : port };
}

/** Answers the queries of BEP 5 and BEP 51 from what our nodes really know. */
export class Responder {
  readonly peers = new PeerStore();
  private readonly tokens = new Tokens();

  constructor(private readonly nodes: LocalNodes) {}

  /** Why the query gets an error, if it does. */
  refusalOf(query: Query, from: Endpoint, now: number): Refusal | undefined {
    switch (query.method) {
      case 'ping':
        break;
      case 'find_node':
      case 'sample_infohashes':
        if (!query.target) return malformed('target must be 20 bytes');
        break;
      case 'get_peers':
      case 'announce_peer':
        if (!query.infohash) return malformed('info_hash must be 20 bytes');
        break;
      default:
        return query.method === '' ? malformed('no method') : { code: 204, message: 'method unknown' };
    }
    if (!query.id) return malformed('id must be 20 bytes');
    if (query.method !== 'announce_peer') return undefined;
    const { impliedPort, port = 0 } = query;
    if (!impliedPort && (port < 1 || port > 65535)) return malformed('invalid port');
    return this.tokens.accepts(query.token, from.address, now) ? undefined : malformed('invalid token');
  }

  refuse(query: Query, { code, message }: Refusal): Buffer {
    return encodeError(query.transaction, code, message);
  }

  /** For a query that `refusalOf` has passed. */
  answer(node: LocalNode, query: Query, from: Endpoint, now: number): Buffer {
    const { method, infohash, wants4, wants6 } = query;
    const answer: Answer = { id: this.nodes.idShownTo(node, query.id) };
    const target = method === 'get_peers' ? infohash : query.target;
    if (method === 'announce_peer' && infohash) {
      this.peers.add(infohash, announcedBy(query, from), now);
    } else if (method !== 'ping' && target) {
      if (wants4 || (!wants6 && node.family === 4)) answer.nodes = this.closest(node, 4, target, now);
      if (wants6 || (!wants4 && node.family === 6)) answer.nodes6 = this.closest(node, 6, target, now);
      if (method === 'get_peers') {
        answer.token = this.tokens.issue(from.address, now);
        answer.values = this.peers.peers(target, node.family, now);
      } else if (method === 'sample_infohashes') {
        answer.samples = this.peers.sample(now);
        answer.num = this.peers.size;
        answer.interval = SAMPLE_INTERVAL_MS / 1000;
      }
    }
    return encodeAnswer(query.transaction, from, answer);
  }

  private closest(node: LocalNode, family: Family, target: Buffer, now: number): Buffer | undefined {
    const entries = this.nodes.of(family)[node.index]?.table.closest(target, now);
    return entries && Buffer.concat(entries.map(({ compact }) => compact));
  }
}
