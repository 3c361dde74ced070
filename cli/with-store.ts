import type { Connection } from '../store/connection.js';
import { openStore } from '../store/open.js';
import type { GlobalOptions } from './command.js';

/** Lends the store to a command. SIGINT and SIGTERM abort `signal`, and end the command with status 0. */
export async function withStore(
  location: GlobalOptions,
  use: (connection: Connection, signal: AbortSignal) => Promise<number | void>,
): Promise<number | void> {
  const stop = new AbortController();
  const stopped = new Promise<void>((resolve) => stop.signal.addEventListener('abort', () => resolve()));
  const interrupt = (): void => stop.abort();
  const connection = await openStore(location);
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  try {
    return await Promise.race([stopped, use(connection, stop.signal)]);
  } finally {
    await connection.close();
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  }
}
