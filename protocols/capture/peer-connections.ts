import { LRUCache } from 'lru-cache';
import { uint16 } from './frame.js';
import type { IpPacket } from './ip.js';
import type { MetadataCollector } from './metadata-collector.js';
import { PeerFlow, type Transport } from './peer-flow.js';
import type { StreamCounts } from './tally.js';

export type Side = 0 | 1;

export interface Connection {
  /** By direction. A flow is made only when needed, since most of a crawler's connections are never answered. */
  flows: [PeerFlow | undefined, PeerFlow | undefined];
  packets: number;
  hasData: boolean;
  isBitTorrent: boolean;
}

/** Past it, the connection that has been silent longest is closed. */
const MAX_CONNECTIONS = 16_384;
/** For segments that wait behind a missing one, in all flows. Past it, the flow that has waited longest is given up. */
const MAX_HELD_BYTES = 32 * 2 ** 20;

/** The open connections of one transport, within bounds. Each is counted when it is over. */
export class PeerConnections {
  private readonly connections = new LRUCache<string, Connection>({
    max: MAX_CONNECTIONS,
    dispose: (connection) => this.settle(connection),
  });
  /** The flows that hold segments, each with the bytes it held when last seen. */
  private readonly holding = new Map<PeerFlow, number>();
  private heldBytes = 0;

  constructor(
    private readonly transport: Transport,
    private readonly collector: MetadataCollector,
    private readonly counts: StreamCounts,
    private readonly onOver?: (connection: Connection) => void,
  ) {}

  find(key: string): Connection | undefined {
    return this.connections.get(key);
  }

  /** Ends any connection that had the key. */
  open(key: string): Connection {
    const connection: Connection = { flows: [undefined, undefined], packets: 0, hasData: false, isBitTorrent: false };
    this.connections.set(key, connection);
    return connection;
  }

  flowOf(connection: Connection, side: Side): PeerFlow {
    const onHandshake = (): void => void (connection.isBitTorrent = true);
    return (connection.flows[side] ??= new PeerFlow(this.transport, this.collector.listen(onHandshake)));
  }

  /** Call it after giving a flow bytes. */
  weigh(flow: PeerFlow): void {
    const { holding } = this;
    this.heldBytes += flow.heldBytes - (holding.get(flow) ?? 0);
    if (flow.heldBytes > 0) holding.set(flow, flow.heldBytes);
    else holding.delete(flow);
    if (this.heldBytes <= MAX_HELD_BYTES) return;
    const [oldest] = holding.keys();
    if (oldest) this.abandon(oldest);
  }

  end(): void {
    this.connections.clear();
  }

  private abandon(flow: PeerFlow): void {
    flow.abandon();
    this.weigh(flow);
  }

  private settle(connection: Connection): void {
    const { flows, packets, hasData, isBitTorrent } = connection;
    const isWhole = flows.every((flow) => flow?.isWhole ?? true);
    for (const flow of flows) if (flow) this.abandon(flow);
    if (hasData && packets > 0) this.counts[isBitTorrent ? (isWhole ? 'read' : 'broken') : 'foreign']++;
    this.onOver?.(connection);
  }
}

/** A key that both directions between two endpoints share, and which of the two this is. */
export function identify({ header, addressesAt, addressBytes, bytes, start }: IpPacket): [key: string, side: Side] {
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
