import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { FormatError } from '../format-error.js';
import { parseObject } from './json-lines.js';
import { linesOf } from './lines.js';
import type { DumpRecord } from './record.js';
import { causeOf } from '../../base/errors.js';
import { shipped } from '../../package-root.js';

/** How a query names the file. Given its path, ClickHouse would take a * or { in it for a pattern. */
export const THE_FILE = "'/dev/fd/3'";

export const sqlText = (value: string): string => `'${value.replace(/[\\']/g, '\\$&')}'`;

/**
 * Lets ClickHouse read a file, for a query that gives one JSON object a row. It runs in a process of its own: a process
 * can embed only one ClickHouse, and the store may be another's or on a server.
 */
export async function* queryFile(path: string, sql: string, signal: AbortSignal): AsyncIterable<DumpRecord[]> {
  const file = await open(path);
  const folder = await mkdtemp(join(tmpdir(), 'weir-import-'));
  // Detached, so that Ctrl-C reaches only the run, which then ends it.
  const child = spawn(process.execPath, [shipped('dist/protocols/dumps/file-query-process.js'), folder, sql], {
    stdio: ['ignore', 'pipe', 'pipe', file.fd],
    detached: true,
  });
  const kill = (): void => void child.kill('SIGKILL');
  signal.addEventListener('abort', kill);
  const ended = Promise.all([text(child.stderr!), once(child, 'close')]);
  try {
    let number = 0;
    for await (const lines of linesOf(child.stdout!)) yield lines.map((line) => recordOf(String(line ?? ''), ++number));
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

function recordOf(text: string, number: number): DumpRecord {
  try {
    return { number, text, values: parseObject(text) };
  } catch (error) {
    return { number, text, problem: causeOf(error) };
  }
}
