import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { FormatError } from '../format-error.js';
import { shipped } from '../../package-root.js';
import { NOT_UTF8 } from './decode.js';
import { jsonRecord } from './json-lines.js';
import type { InputRecord, Records } from './record.js';
import { textLines } from './text-lines.js';

/** How a query names the file. Given its path, ClickHouse would take a * or { in it for a pattern. */
export const THE_FILE = "'/dev/fd/3'";

export const sqlText = (value: string): string => `'${value.replace(/[\\']/g, '\\$&')}'`;

/** With `TSVRaw`, the query's one column holds a row's JSON. With `JSONEachRow`, its columns are the row. */
type QueryFormat = 'TSVRaw' | 'JSONEachRow';

/**
 * Lets ClickHouse read a file. It runs in a process of its own: a process
 * can embed only one ClickHouse, and the store may be another's or on a server.
 */
export async function* queryFile(
  path: string,
  sql: string,
  signal: AbortSignal,
  format: QueryFormat = 'TSVRaw',
): Records {
  const file = await open(path);
  const folder = await mkdtemp(join(tmpdir(), 'weir-import-'));
  // Detached, so that Ctrl-C reaches only the run, which then ends it.
  const child = spawn(process.execPath, [shipped('dist/protocols/input/file-query-process.js'), folder, sql, format], {
    stdio: ['ignore', 'pipe', 'pipe', file.fd],
    detached: true,
  });
  const kill = (): void => void child.kill('SIGKILL');
  signal.addEventListener('abort', kill);
  const ended = Promise.all([text(child.stderr!), once(child, 'close')]);
  try {
    for await (const lines of textLines(child.stdout!)) yield lines.map((line) => recordOf(line, format));
    const [complaint] = await ended;
    if (child.exitCode !== 0) throw new FormatError(complaint.trim() || `its reader ended with ${child.signalCode}`);
  } finally {
    signal.removeEventListener('abort', kill);
    kill();
    await Promise.allSettled([ended, file.close()]);
    await rm(folder, { recursive: true, force: true });
  }
}

/** All rows of a small result. */
export async function selectFromFile<Row>(path: string, sql: string, signal: AbortSignal): Promise<Row[]> {
  const rows: Row[] = [];
  for await (const records of queryFile(path, sql, signal)) rows.push(...records.map(({ values }) => values as Row));
  return rows;
}

function recordOf(line: InputRecord, format: QueryFormat): InputRecord {
  if (line.problem !== NOT_UTF8) return line.problem ? line : jsonRecord(line.text, line.number);
  // Old torrents have names in unknown encodings, and a dump of them is taken as .torrent files are.
  return format === 'TSVRaw'
    ? jsonRecord(line.text, line.number)
    : { ...line, problem: 'a column holds bytes that are not text' };
}
