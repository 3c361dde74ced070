import { LRUCache } from 'lru-cache';
import { uint16, uint32, uint8 } from './frame.js';
import type { IpPacket } from './ip.js';
import type { MetadataCollector } from './metadata-collector.js';
import type { Tally } from './tally.js';
import { TcpFlow } from './tcp-flow.js';

interface Connection {
  /** By direction. A flow is made only when needed, since most of a crawler's connections are never answered. */
  flows: [TcpFlow | undefined, TcpFlow | undefined];
  packets: number;
  hasData: boolean;
  isBitTorrent: boolean;
}

const [FIN, SYN, RST] = [1, 2, 4];
/** Past it, the connection that has been silent longest is closed. */
const MAX_CONNECTIONS = 16_384;
/** For segments that wait behind a gap, in all flows. Past it, the flow that has waited longest is given up. */
const MAX_HELD_BYTES = 32 * 2 ** 20;

/** Follows the TCP connections of a capture, and counts each with its packets when it is over. */
export class TcpConnections {
  private readonly connections = new LRUCache<string, Connection>({
    max: MAX_CONNECTIONS,
    dispose: (connection) => this.settle(connection),
  });
  /** The flows that hold segments, each with the bytes it held when last seen. */
  private readonly holding = new Map<TcpFlow, number>();
  private heldBytes = 0;

  constructor(
    private readonly tally: Tally,
    private readonly collector: MetadataCollector,
  ) {}

  /** Takes a segment that counts as `packets`, unless its header is broken. */
  add(ip: IpPacket, packets: number): boolean {
    const { bytes, start, end } = ip;
    const payloadAt = start + (uint8(bytes, start + 12) >> 4) * 4;
    if (payloadAt < start + 20 || payloadAt > end) return false;
    const flags = uint8(bytes, start + 13);
    // A SYN takes up one sequence number.
    const sequence = (uint32(bytes, start + 4) + (flags & SYN ? 1 : 0)) >>> 0;
    const [key, side] = identify(ip);
    let connection = this.connections.get(key);
    const portsAreReused = flags & SYN && (connection?.flows[side]?.first ?? sequence) !== sequence;
    if (!connection || portsAreReused) {
      connection = { flows: [undefined, undefined], packets: 0, hasData: false, isBitTorrent: false };
      this.connections.set(key, connection);
    }
    connection.packets += packets;
    const hasData = payloadAt < end && !(flags & RST);
    if (!hasData && !(flags & (SYN | FIN)) && !ip.isShort) return true;

    const flow = (connection.flows[side] ??= this.openFlow(connection));
    connection.hasData ||= hasData;
    if (!flow.wantsBytes) return true;
    if (flags & SYN) flow.start(sequence);
    if (hasData) flow.add(sequence, bytes.subarray(payloadAt, end));
    if (flags & FIN) flow.finishAt(sequence + end - payloadAt);
    if (ip.isShort) flow.abandon();
    this.weigh(flow);
    return true;
  }

  end(): void {
    this.connections.clear();
  }

  private openFlow(connection: Connection): TcpFlow {
    return new TcpFlow(this.collector.listen(() => (connection.isBitTorrent = true)));
  }

  private weigh(flow: TcpFlow): void {
    const { holding } = this;
    this.heldBytes += flow.heldBytes - (holding.get(flow) ?? 0);
    if (flow.heldBytes > 0) holding.set(flow, flow.heldBytes);
    else holding.delete(flow);
    if (this.heldBytes <= MAX_HELD_BYTES) return;
    const [oldest] = holding.keys();
    if (oldest) this.abandon(oldest);
  }

  private abandon(flow: TcpFlow): void {
    flow.abandon();
    this.weigh(flow);
  }

  private settle({ flows, packets, hasData, isBitTorrent }: Connection): void {
    const isWhole = flows.every((flow) => flow?.isWhole ?? true);
    for (const flow of flows) if (flow) this.abandon(flow);
    this.tally[isBitTorrent ? 'peer' : 'other'] += packets;
    if (hasData && packets > 0) this.tally.streams[isBitTorrent ? (isWhole ? 'read' : 'broken') : 'foreign']++;
  }
}

/** A key that both directions share, and which of the two this is. */
function identify({ header, addressesAt, addressBytes, bytes, start }: IpPacket): [key: string, side: 0 | 1] {
  const from = [uint16(bytes, start)];
  const to = [uint16(bytes, start + 2)];
  let order = uint16(bytes, start) - uint16(bytes, start + 2);
  for (let at = addressesAt; at < addressesAt + addressBytes; at += 2) {
    from.push(uint16(header, at));
    to.push(uint16(header, at + addressBytes));
    order ||= uint16(header, at) - uint16(header, at + addressBytes);
  }
  return order < 0 ? [String.fromCharCode(...from, ...to), 0] : [String.fromCharCode(...to, ...from), 1];
}
