import type { PeerFailure } from './failure.js';

/** A byte stream to a peer, over TCP or uTP. */
export interface Link {
  write(bytes: Buffer): void;
  /** The listener hears nothing after this. */
  close(): void;
}

export interface LinkListener {
  opened(): void;
  /** `chunk` may be changed in place, and is overwritten after the call. */
  data(chunk: Buffer): void;
  ended(failure: PeerFailure): void;
}
