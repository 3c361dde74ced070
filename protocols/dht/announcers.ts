import type { Socket } from 'node:dgram';
import { RecentKeys } from '../../base/recent-keys.js';
import { formatEndpoint, type Endpoint } from '../endpoint.js';
import { UDP_TIMEOUTS } from './router-timeouts.js';

const MAX_ANNOUNCERS = 20_000;

/** The way back to a peer: the socket that it wrote to, and where it wrote from. */
export interface ReturnPath {
  socket: Socket;
  localPort: number;
  to: Endpoint;
}

/**
 * Peers that have just announced. Clients run uTP on their DHT port, and a NAT in front of one lets packets in only
 * from where it has lately written to. So most announcers can be reached this way and no other.
 */
export class Announcers {
  private readonly paths = new RecentKeys<ReturnPath>(MAX_ANNOUNCERS, UDP_TIMEOUTS.linux.exchangeMs);

  note(peer: Endpoint, path: ReturnPath, now: number): void {
    this.paths.set(formatEndpoint(peer), path, now);
  }

  pathTo(peer: Endpoint, now: number): ReturnPath | undefined {
    return this.paths.get(formatEndpoint(peer), now);
  }
}
