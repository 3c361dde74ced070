/** Why a peer gave no metadata, in the order of how far the exchange got. */
export const PEER_FAILURES = [
  'no peers',
  'poor sample',
  'unreachable',
  'peer busy',
  'timed out',
  'refused',
  'hung up',
  'bad reply',
  'no metadata',
  'too large',
  'bad hash',
  // Last, since it is this machine's fault and must not hide behind a peer's.
  'out of sockets',
] as const;

export type PeerFailure = (typeof PEER_FAILURES)[number];

/** Of two failures, the one that says more. */
export function furthest(a: PeerFailure, b: PeerFailure): PeerFailure {
  return PEER_FAILURES.indexOf(b) > PEER_FAILURES.indexOf(a) ? b : a;
}

export function failureOf({ code }: NodeJS.ErrnoException): PeerFailure {
  switch (code) {
    case 'ECONNREFUSED':
      return 'refused';
    case 'ETIMEDOUT':
      return 'timed out';
    case 'ECONNRESET':
    case 'EPIPE':
      return 'hung up';
    case 'EMFILE':
    case 'ENFILE':
    case 'ENOBUFS':
      return 'out of sockets';
    default:
      return 'unreachable';
  }
}
