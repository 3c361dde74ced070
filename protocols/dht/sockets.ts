import { createSocket, type Socket, type SocketOptions } from 'node:dgram';
import { once } from 'node:events';
import { familyOf, type Endpoint, type Family } from '../endpoint.js';

/** The default of 208 KiB overflows during a pause of the garbage collector. The system may grant less. */
const RECEIVE_BUFFER_BYTES = 4 * 2 ** 20;
const NO_IPV6 = ['EAFNOSUPPORT', 'EPROTONOSUPPORT', 'EADDRNOTAVAIL'];

export class BindError extends Error {
  override readonly name = 'BindError';

  constructor(
    readonly endpoint: Endpoint,
    override readonly cause: NodeJS.ErrnoException,
  ) {
    super(cause.message);
  }
}

/** Binds `count` ports from `port` on, or any free ones for 0. Without a host, or with `::`, in each family there is. */
export async function bindSockets(host: string | undefined, port: number, count: number): Promise<Socket[]> {
  const everywhere = host === undefined || host === '::';
  const sockets: Socket[] = [];
  try {
    for (const address of everywhere ? ['0.0.0.0', '::'] : [host]) {
      for (let index = 0; index < count; index++) sockets.push(await bind({ address, port: port && port + index }));
    }
  } catch (error) {
    const { code = '' } = error instanceof BindError ? error.cause : {};
    if (everywhere && sockets.length === count && NO_IPV6.includes(code)) return sockets;
    sockets.forEach((socket) => socket.close());
    throw error;
  }
  return sockets;
}

async function bind(endpoint: Endpoint): Promise<Socket> {
  const family: Family = familyOf(endpoint.address);
  // Every address is a literal. The default look-up would cost a tick for each packet.
  const lookup: SocketOptions['lookup'] = (address, _options, found) => found(null, address, family);
  const socket = createSocket({ type: `udp${family}`, ipv6Only: family === 6, lookup });
  try {
    const listening = once(socket, 'listening');
    socket.bind({ ...endpoint, exclusive: true });
    await listening;
  } catch (error) {
    socket.close();
    throw new BindError(endpoint, error as NodeJS.ErrnoException);
  }
  try {
    socket.setRecvBufferSize(RECEIVE_BUFFER_BYTES);
  } catch {
    // Some systems refuse a size above their limit, where Linux lowers it.
  }
  // Some systems report an ICMP error about an earlier packet here. That query times out like any other.
  return socket.on('error', () => undefined);
}
