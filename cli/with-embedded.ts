import { UsageError } from '../base/errors.js';
import type { GlobalOptions } from './command.js';

/** For work on the data folder as a whole. A stop signal aborts `signal`, so that the work can clean up. */
export async function withEmbedded(
  { clickhouse }: GlobalOptions,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  if (clickhouse) {
    throw new UsageError(
      "this is for the embedded store; a server has ClickHouse's own BACKUP and RESTORE. Unset --clickhouse and $WEIR_CLICKHOUSE",
    );
  }
  const stop = new AbortController();
  const interrupt = (): void => stop.abort(new Error('it was stopped'));
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt).on('SIGHUP', interrupt);
  await work(stop.signal).finally(() =>
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt).off('SIGHUP', interrupt),
  );
}
