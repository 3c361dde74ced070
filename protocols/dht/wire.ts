import type { Endpoint } from '../endpoint.js';
import type { Message } from '../krpc.js';

/** What became of a received message. Only a `valid` one, answered or not, says anything about the network. */
export type Verdict = 'valid' | 'refused' | 'ignored';

/** Is told of all that our nodes send and receive. */
export interface Wire {
  received(datagram: Buffer, message: Message, local: Endpoint, remote: Endpoint, verdict: Verdict): void;
  sent(datagram: Buffer, type: Message['type'], method: string, local: Endpoint, remote: Endpoint): void;
  /** A datagram was discarded, or a query left unanswered. Reasons are fixed words. */
  dropped(reason: string): void;
}

export const UNWATCHED: Wire = { received() {}, sent() {}, dropped() {} };
