// The process that `Converter` starts. It turns files of JSON Lines into Parquet, one for each message.
import { createReadStream, rmSync } from 'node:fs';
import { open } from 'node:fs/promises';
import type { Session } from 'chdb';
import { causeOf } from '../../../base/errors.js';
import { parseJson } from '../../../base/json.js';
import { sqlText } from '../../../protocols/input/file-query.js';
import { linesOf } from '../../../protocols/input/lines.js';
import { Columns, type Declared } from './columns.js';

export interface Job {
  from: string;
  to: string;
  declared: Declared;
}

const SETTINGS = {
  max_threads: 1,
  max_memory_usage: 2 ** 31,
  max_query_size: 2 ** 24,
  input_format_parallel_parsing: 0,
  date_time_input_format: 'best_effort',
  engine_file_truncate_on_insert: 1,
  use_cache_for_count_from_files: 0,
  input_format_json_throw_on_bad_escape_sequence: 0,
  output_format_parquet_parallel_encoding: 0,
  output_format_parquet_compression_method: 'zstd',
  output_format_parquet_row_group_size_bytes: 2 ** 26,
  min_insert_block_size_bytes: 2 ** 25,
};

async function convert({ from, to, declared }: Job, session: Session): Promise<void> {
  const columns = new Columns(declared);
  let rows = 0;
  for await (const lines of linesOf(createReadStream(from))) {
    for (const line of lines) columns.add(rowOf(String(line), ++rows));
  }
  const [input, output] = [await open(from), await open(to, 'wx+')];
  try {
    // Given a path, ClickHouse would take a * or { in it for a pattern.
    const source = `file('/dev/fd/${input.fd}', JSONEachRow, ${sqlText(columns.structure)})`;
    const target = `file('/dev/fd/${output.fd}', Parquet, ${sqlText(columns.structure)})`;
    session.query(`INSERT INTO FUNCTION ${target} SELECT * FROM ${source}`);
    await output.sync();
    // ClickHouse can miss a full disk.
    const written = Number(session.query(`SELECT count() FROM ${target}`, 'TSV'));
    if (written !== rows) throw new Error(`${written} of ${rows} rows were written`);
  } finally {
    await Promise.all([input.close(), output.close()]);
  }
}

function rowOf(line: string, number: number): Record<string, unknown> {
  try {
    return parseJson(line) as Record<string, unknown>;
  } catch {
    throw new Error(`line ${number} is not JSON`);
  }
}

function inWords(error: unknown): string {
  const [cause = ''] = causeOf(error).split(/\n|: \(in file|: While executing|\. \([A-Z_]+\)/);
  return cause.replace(/^.*?DB::\w*Exception: /, '').slice(0, 500);
}

const [folder = ''] = process.argv.slice(2);
const connectionArgs = Object.entries(SETTINGS).map(([name, value]) => `--${name}=${value}`);
const opening = import('chdb').then(
  ({ Session }) => new Session(folder, { connectionArgs }),
  () => Promise.reject(new Error('it is written by chdb, which has no build for this system')),
);
opening.catch(() => undefined);
// The answer is the cause of a failure, or nothing.
process.on('message', (job: Job) => {
  const done = opening.then((session) => convert(job, session));
  void done.then(() => '', inWords).then((problem) => process.connected && process.send?.(problem));
});
// The run was killed, and its successor will do the work.
process.on('disconnect', () => {
  rmSync(folder, { recursive: true, force: true });
  process.kill(process.pid, 'SIGKILL');
});
