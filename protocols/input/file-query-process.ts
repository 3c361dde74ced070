// The process that `queryFile` starts. It prints a query's result, a line for each row.
import { pipeline } from 'node:stream/promises';
import { causeOf } from '../../base/errors.js';

const SETTINGS = {
  max_threads: 1,
  max_block_size: 2000,
  max_memory_usage: 2 ** 31,
  input_format_parallel_parsing: 0,
  input_format_parquet_max_block_size: 2000,
  engine_file_empty_if_not_exists: 0,
  session_timezone: 'UTC',
  date_time_output_format: 'iso',
  output_format_json_quote_64bit_integers: 0,
};

async function main(folder: string, sql: string, format: string): Promise<void> {
  const { Session } = await import('chdb').catch(() => {
    throw new Error('this format is read by chdb, which has no build for this system; CSV and JSON Lines need none');
  });
  const connectionArgs = Object.entries(SETTINGS).map(([name, value]) => `--${name}=${value}`);
  const session = new Session(folder, { connectionArgs });
  async function* output(): AsyncIterable<Uint8Array> {
    // ClickHouse streams only a SELECT.
    if (!sql.startsWith('SELECT')) yield (await session.queryAsync(sql, { format: 'JSONEachRow' })).bytes();
    else for await (const chunk of session.queryStream(sql, { format })) yield chunk.raw();
  }
  await pipeline(output, process.stdout).finally(() => session.close());
}

const [folder = '', sql = '', format = ''] = process.argv.slice(2);
await main(folder, sql, format).catch((error: unknown) => {
  const [cause = ''] = causeOf(error).split(/\n|: \(in file|: While executing|\. \([A-Z_]+\)/);
  const isReadOnly = cause.includes('attempt to write a readonly database');
  const advice = 'SQLite needs to write beside this database: copy it, with any -wal file, to a folder of your own';
  console.error('%s', isReadOnly ? advice : cause.replace(/^.*?DB::\w*Exception: /, '').slice(0, 500));
  process.exitCode = 1;
});
