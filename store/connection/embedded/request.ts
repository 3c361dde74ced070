import type { InsertFormat } from '../connection.js';

export interface Insert {
  kind: 'insert';
  table: string;
  columns: readonly string[];
  format: InsertFormat;
  body: Buffer;
}

/** One piece of work for the embedded engine. It is the same in the process that holds it and over the socket. */
export type Request =
  | Insert
  | { kind: 'pipeline' | 'interactive' | 'free'; sql: string; format: string }
  | { kind: 'guest'; sql: string; format: string; settings: Record<string, string> };

export interface Performer {
  perform(request: Request, signal?: AbortSignal): Promise<Uint8Array>;
}

/** The process that holds the store is gone, or going. */
export class HolderGoneError extends Error {
  override readonly name = 'HolderGoneError';

  constructor(
    /** Whether the request may have been carried out. */
    readonly wasSent: boolean,
  ) {
    super('the process that held the store ended during the statement, which may or may not have been carried out');
  }
}
