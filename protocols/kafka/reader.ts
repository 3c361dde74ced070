import type { IHeaders } from 'kafkajs';
import type { Place } from './parts.js';
import type { Windows } from './windows.js';

export interface Received {
  offset: string;
  key?: Buffer | null;
  value: Buffer | null;
  /** In milliseconds. */
  timestamp?: string;
  headers?: IHeaders;
  /** Why its parts could not be joined. */
  damage?: string;
}

/** What a member reads for. */
export interface Reader {
  readonly signal: AbortSignal;
  readonly windows: Windows;
  /** Work on messages that `take` is likely to get next. It must deliver nothing. */
  prepare?(messages: readonly Received[]): Promise<void> | undefined;
  /** Resolves when the reader can take more. The reader calls `commit` once these and all before them are safe. */
  take(partition: number, messages: readonly Received[], commit: () => void): Promise<void>;
  /** Resolves when no further `commit` will be called. */
  settled(): Promise<void>;
  onConnected(): void;
  onJoined(partitions: readonly number[]): void;
  onExpired(): void;
  /** Called while commits keep failing, and without a cause once they work again. */
  onCommitTrouble(cause?: string): void;
  onUnfinished(first: Place): void;
}
