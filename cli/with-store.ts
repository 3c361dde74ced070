import type { Connection } from '../store/connection/connection.js';
import { openStore } from '../store/open.js';
import type { GlobalOptions } from './command.js';

type Use = (connection: Connection, signal: AbortSignal) => Promise<number | void>;

/**
 * Lends the store to a command. A missing store is an error unless `mayCreate`: an empty one would give wrong answers
 * to whoever mistyped its place.
 */
export async function withStore(location: GlobalOptions, use: Use, { mayCreate = false } = {}): Promise<number | void> {
  return withConnection(await openStore(location, { mustExist: !mayCreate }), use);
}

/** Closes the connection after its use. SIGINT and SIGTERM abort `signal`, and end the command with status 0. */
export async function withConnection(connection: Connection, use: Use): Promise<number | void> {
  const stop = new AbortController();
  const stopped = new Promise<void>((resolve) => stop.signal.addEventListener('abort', () => resolve()));
  const interrupt = (): void => stop.abort();
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  try {
    return await Promise.race([stopped, use(connection, stop.signal)]);
  } finally {
    await connection.close();
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  }
}
