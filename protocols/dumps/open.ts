import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { addAbortSignal, pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { FormatError } from '../format-error.js';
import { readTorrentBytes } from '../torrent-files.js';
import type { TorrentDetails } from '../torrent.js';
import { csvRecords, findLayout } from './csv.js';
import { jsonRecords } from './json-lines.js';
import type { DumpRecord } from './record.js';
import { openSqlite } from './sqlite.js';
import { openJson, openParquet, type Table, type TableOptions } from './table.js';
import { readHash } from './values.js';

export const STANDARD_INPUT = '-';

export interface Dump {
  records: AsyncIterable<DumpRecord[]>;
  /** Columns that `records` leaves out. */
  unused: string[];
  /** Whether a record's number is that of its line. */
  hasLines: boolean;
  /** How much has been read, from 0 to 1, once the record with this number has. */
  fractionAt(number: number): number;
}

const HEAD_BYTES = 64 * 1024;
const BOM = '\xef\xbb\xbf';
/** An answer of an API, which has its rows under a key. */
const WRAPPED_ROWS = /^\{[^[\]]*?"(torrents|items|results|rows|data)"\s*:\s*\[\s*[{\]]/;
const piped = (program: string): string => `it is compressed: unpack it, or use "${program} -dc FILE | weir import -"`;
/** By their first bytes, the formats that have to be converted first. */
const FOREIGN_FORMATS = Object.entries({
  'PK\x03\x04': 'it is a ZIP archive or a workbook: unpack it, or save the sheet as "CSV UTF-8"',
  '\xd0\xcf\x11\xe0': 'it is a workbook: save the sheet as "CSV UTF-8"',
  '\xff\xfe': 'it is UTF-16: save it as UTF-8',
  '\xfe\xff': 'it is UTF-16: save it as UTF-8',
  '\x28\xb5\x2f\xfd': piped('zstd'),
  '\xfd7zXZ': piped('xz'),
  BZh: piped('bzip2'),
  PGDMP: 'it is a PostgreSQL dump: restore it, and export its rows as docs/moving-in.md shows',
});

/** Opens a .torrent file or a collection of torrents, gzipped or not, whatever its name. */
export async function openByContent(path: string, options: TableOptions): Promise<Dump | TorrentDetails> {
  if (/\.torrent(\.gz)?$/i.test(path)) return readTorrent(createReadStream(path));
  const status = path === STANDARD_INPUT ? undefined : await stat(path);
  const file = addAbortSignal(options.signal, status ? createReadStream(path) : process.stdin);
  const raw = await peek(file);
  const isGzipped = raw.head.startsWith('\x1f\x8b');
  const { head, whole } = isGzipped ? await peek(pipeline(raw.whole, createGunzip(), () => undefined)) : raw;
  const text = Buffer.from(head, 'latin1').toString();
  const streamed = (records: Dump['records']): Dump => ({
    records,
    unused: [],
    hasLines: true,
    fractionAt: () => (status?.size && 'bytesRead' in file ? file.bytesRead / status.size : 0),
  });
  const queried = async (open: () => Promise<Table>, mayBeGzipped = false): Promise<Dump> => {
    if (!status?.isFile()) throw new FormatError('only CSV and JSON Lines can be piped: name the file itself');
    if (isGzipped && !mayBeGzipped) throw new FormatError('it is gzipped: unpack it first');
    file.destroy();
    const table = await open();
    return { ...table, hasLines: false, fractionAt: (number) => number / table.total };
  };

  try {
    if (head.startsWith('SQLite format 3\0')) return await queried(() => openSqlite(path, options));
    if (head.startsWith('PAR1')) return await queried(() => openParquet(path, options));
    if (/^d\d+:/.test(head)) return await readTorrent(whole);
    const key = WRAPPED_ROWS.exec(text.trimStart())?.[1];
    if (key || /^\s*(\[\s*[{\]]|\{\s*[\r\n])/.test(text)) {
      return await queried(() => openJson(path, { isGzipped, key }, options.signal), true);
    }
    if (/^\s*\{/.test(text)) return streamed(jsonRecords(whole));
    const foreign = FOREIGN_FORMATS.find(([magic]) => head.startsWith(magic));
    const layout = foreign ? undefined : findLayout(text, options.columns);
    // A remark stands above the rows. It fails as a line of its own.
    if (!layout && !foreign && /^\{".*\}\s*$/m.test(text)) return streamed(jsonRecords(whole));
    if (!layout) throw new FormatError(foreign?.[1] ?? whyUnknown(text));
    options.columns.demand(layout.header.filter(Boolean));
    return streamed(csvRecords(whole, layout));
  } catch (error) {
    file.destroy();
    throw error;
  }
}

function readTorrent(input: Readable): Promise<TorrentDetails> {
  return readTorrentBytes(input).catch((error: unknown) => {
    throw error instanceof FormatError ? new FormatError(`not a valid torrent: ${error.message}`) : error;
  });
}

function whyUnknown(head: string): string {
  if (head.trim() === '') return 'it is empty';
  if (head.split(/\s+/, 100).some(readHash)) return 'it lists hashes without names: "weir run magnets" fetches those';
  return 'it is no .torrent file, nor SQLite, Parquet, JSON or CSV with a column of info-hashes';
}

/** A stream's first bytes as Latin-1, and the stream again from its start. Both leave out a byte order mark. */
async function peek(input: Readable): Promise<{ head: string; whole: Readable }> {
  const chunks = input.iterator() as AsyncIterableIterator<Buffer>;
  let head = '';
  while (head.length < HEAD_BYTES) {
    const next = await chunks.next();
    if (next.done) break;
    head += next.value.toString('latin1');
  }
  if (head.startsWith(BOM)) head = head.slice(BOM.length);
  async function* again(): AsyncIterable<Buffer> {
    yield Buffer.from(head, 'latin1');
    yield* chunks;
  }
  return { head, whole: Readable.from(again(), { objectMode: false }) };
}
