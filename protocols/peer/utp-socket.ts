import { randomInt } from 'node:crypto';
import { createSocket, type RemoteInfo, type Socket } from 'node:dgram';
import { SocketAddress } from 'node:net';
import type { Clock } from '../../base/clock.js';
import type { Endpoint, Family } from '../endpoint.js';
import { failureOf } from './failure.js';
import type { Link, LinkListener } from './link.js';
import { UtpConnection } from './utp-connection.js';
import { readUtpPacket } from './utp-packet.js';

const RECEIVE_BUFFER_BYTES = 4 * 2 ** 20;

interface Entry extends Endpoint {
  connection: UtpConnection;
  listener: LinkListener;
}

/** A UDP port for outgoing uTP connections: one of its own, opened on first use, or one that a DHT node lends. */
export class UtpSocket {
  private socket: Socket | undefined;
  /** By their even id. There are 32,768 ids, so the caller must keep well below that many connections. */
  private readonly entries = new Map<number, Entry>();

  constructor(
    private readonly family: Family,
    private readonly clock: Clock,
    private readonly lent?: Socket,
  ) {
    this.socket = lent?.on('message', this.receive);
  }

  dial({ address, port }: Endpoint, localAddress: string | undefined, listener: LinkListener): Link {
    const socket = this.lent ?? (this.socket ??= this.open(localAddress));
    let id: number;
    do id = 2 * randomInt(0x8000);
    while (this.entries.has(id));
    let isFirst = true;
    // Only the first packet's fate is asked for: it shows at once that there is no route.
    const sent = (error: Error | null): void => {
      if (error && this.entries.has(id)) listener.ended(failureOf(error));
    };
    const send = (bytes: Buffer): void => {
      try {
        if (this.socket === socket) socket.send(bytes, port, address, isFirst ? sent : undefined);
      } catch (error) {
        // The node has closed its socket. The connection times out, if the run isn't ending anyway.
        if ((error as NodeJS.ErrnoException).code !== 'ERR_SOCKET_DGRAM_NOT_RUNNING') throw error;
      }
      isFirst = false;
    };
    const connection = new UtpConnection(id, this.clock, { send, release: () => this.entries.delete(id) }, listener);
    // An IPv6 address has many spellings, and replies come from this one.
    const canonical = this.family === 6 ? new SocketAddress({ address, family: 'ipv6' }).address : address;
    this.entries.set(id, { address: canonical, port, connection, listener });
    return connection;
  }

  close(): void {
    if (this.lent) this.lent.off('message', this.receive);
    else this.socket?.close();
    this.socket = undefined;
  }

  private open(localAddress: string | undefined): Socket {
    const socket = createSocket({
      type: this.family === 4 ? 'udp4' : 'udp6',
      // Addresses are literal, and the default look-up would cost a tick for each packet.
      lookup: (address, _options, found) => found(null, address, this.family),
    });
    socket.on('message', this.receive);
    socket.on('listening', () => {
      try {
        socket.setRecvBufferSize(RECEIVE_BUFFER_BYTES);
      } catch {
        // Some systems refuse the size where Linux lowers it. A small buffer only costs resends.
      }
    });
    socket.on('error', (error: NodeJS.ErrnoException) => {
      if (error.syscall !== 'bind') return;
      // Binding fails within `dial`, before its caller has a link to close.
      queueMicrotask(() => {
        if (this.socket === socket) this.close();
        for (const { listener } of [...this.entries.values()]) listener.ended(failureOf(error));
      });
    });
    return socket.bind(0, localAddress);
  }

  private readonly receive = (bytes: Buffer, sender: RemoteInfo): void => {
    const packet = readUtpPacket(bytes);
    // A reset may carry either of a connection's two ids.
    const entry = packet && this.entries.get(packet.connection & ~1);
    if (packet && entry?.address === sender.address && entry.port === sender.port) entry.connection.receive(packet);
  };
}
