import type { Connection } from '../../connection/connection.js';

/** Something wrong with a data folder or a store. */
export interface Finding {
  problem: string;
  /** What only the user can do about it. */
  advice?: string | undefined;
  /** Mends it, and says what was done. */
  repair?: (() => Promise<string>) | undefined;
}

export type StoreCheck = (connection: Connection, signal: AbortSignal) => Promise<Finding[]>;

export const FROM_BACKUP = 'Restore a backup, or load their input again: storing a row twice does no harm.';
