import { connect } from 'node:net';
import type { Endpoint } from '../endpoint.js';
import { failureOf } from './failure.js';
import type { Link, LinkListener } from './link.js';

/** Reads are handled at once, so all connections share one buffer and bypass Node's streams. */
const buffer = Buffer.allocUnsafe(64 * 1024);

/** The address to bind a connection to, or nothing where `host` stands for all of them. */
export function localAddressOf(host: string | undefined): string | undefined {
  return host === '::' || host === '0.0.0.0' ? undefined : host;
}

export function dialTcp(peer: Endpoint, localAddress: string | undefined, listener: LinkListener): Link {
  let state: 'dialling' | 'open' | 'closed' = 'dialling';
  const callback = (length: number): boolean => {
    if (state === 'open') listener.data(buffer.subarray(0, length));
    return true;
  };
  const socket = connect({
    host: peer.address,
    port: peer.port,
    localAddress,
    noDelay: true,
    allowHalfOpen: true,
    onread: { buffer, callback },
  });
  socket.on('connect', () => {
    state = 'open';
    listener.opened();
  });
  socket.on('end', () => state !== 'closed' && listener.ended('hung up'));
  socket.on('error', (error) => state !== 'closed' && listener.ended(failureOf(error)));
  return {
    write: (bytes) => void socket.write(bytes),
    close() {
      // A reset frees the port here and the entry in a router's table, which an orderly close keeps for minutes.
      if (state === 'open' && !socket.destroyed) socket.resetAndDestroy();
      else socket.destroy();
      state = 'closed';
    },
  };
}
