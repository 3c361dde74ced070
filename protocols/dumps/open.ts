import { FormatError } from '../format-error.js';
import { Peekable } from '../input/chunks.js';
import { peekHead } from '../input/csv-header.js';
import { decoded } from '../input/decode.js';
import { temporaryCopy, type InputFile, type PlainFile } from '../input/input-file.js';
import { jsonRecords } from '../input/json-lines.js';
import { onlyText } from '../input/only-text.js';
import type { Records } from '../input/record.js';
import { readTorrentBytes } from '../torrent-files.js';
import type { TorrentDetails } from '../torrent.js';
import { dumpRecords, findLayout } from './csv.js';
import { openSqlite } from './sqlite.js';
import { openJson, openParquet, type Table, type TableOptions } from './table.js';
import { readHash } from './values.js';

export interface Dump {
  records: Records;
  /** Columns that `records` leaves out. */
  unused: string[];
  /** Whether a record's number is that of its line. */
  hasLines: boolean;
  /** How much has been read, from 0 to 1, once the record with this number has. */
  fractionAt(number: number): number;
}

type DumpOptions = TableOptions & { encoding: string | undefined };

const SQLITE = 'SQLite format 3\0';
/** An answer of an API, which has its rows under a key. */
const WRAPPED_ROWS = /^\{[^[\]]*?"(torrents|items|results|rows|data)"\s*:\s*\[\s*[{\]]/;

/** Opens a .torrent file or a collection of torrents, whatever its name. */
export async function openByContent(file: InputFile, options: DumpOptions): Promise<Dump | TorrentDetails> {
  const bytes = new Peekable(file.bytes(options.signal));
  try {
    const start = (await bytes.peek(SQLITE.length)).toString('latin1', 0, SQLITE.length);
    if (/\.torrent(\.gz)?$/i.test(file.path) || /^d\d+:/.test(start)) return await readTorrent(bytes);
    if (start === SQLITE) return await queried(await file.asPlainFile(bytes), (path) => openSqlite(path, options));
    if (start.startsWith('PAR1'))
      return await queried(await file.asPlainFile(bytes), (path) => openParquet(path, options));
    return await openText(file, bytes, options);
  } catch (error) {
    bytes.close();
    throw error;
  }
}

async function openText(file: InputFile, bytes: Peekable, options: DumpOptions): Promise<Dump> {
  const isAsStored = /^[\s[{]/.test((await bytes.peek(1)).toString('latin1', 0, 1)) && !options.encoding;
  const whole = new Peekable(onlyText(decoded(bytes, options.encoding)));
  const head = await peekHead(whole);
  const text = head.toString();
  const streamed = (records: Records): Dump => ({
    records,
    unused: [],
    hasLines: true,
    fractionAt: () => (file.size ? file.bytesRead / file.size : 0),
  });
  const key = WRAPPED_ROWS.exec(text.trimStart())?.[1];
  if (key || /^\s*(\[\s*[{\]]|\{\s*[\r\n])/.test(text)) {
    const plain = await (isAsStored ? file.asPlainFile(whole) : temporaryCopy(whole));
    return queried(plain, (path) => openJson(path, key, options.signal));
  }
  if (/^\s*\{/.test(text)) return streamed(jsonRecords(whole));
  const layout = findLayout(head, options.columns);
  // A remark stands above the rows. It fails as a line of its own.
  if (!layout && /^\{".*\}\s*$/m.test(text)) return streamed(jsonRecords(whole));
  if (!layout) throw new FormatError(whyUnknown(text));
  options.columns.demand(layout.names.filter(Boolean));
  return streamed(dumpRecords(whole, layout));
}

async function queried({ path, remove }: PlainFile, open: (path: string) => Promise<Table>): Promise<Dump> {
  const table = await open(path).catch(async (error: unknown) => {
    await remove();
    throw error;
  });
  async function* records(): Records {
    try {
      yield* table.records;
    } finally {
      await remove();
    }
  }
  return { records: records(), unused: table.unused, hasLines: false, fractionAt: (number) => number / table.total };
}

function readTorrent(input: AsyncIterable<Buffer>): Promise<TorrentDetails> {
  return readTorrentBytes(input).catch((error: unknown) => {
    throw error instanceof FormatError ? new FormatError(`not a valid torrent: ${error.message}`) : error;
  });
}

function whyUnknown(head: string): string {
  if (head.trim() === '') return 'it is empty';
  if (head.split(/\s+/, 100).some(readHash)) return 'it lists hashes without names: "weir run magnets" fetches those';
  return 'it is no .torrent file, nor SQLite, Parquet, JSON or CSV with a column of info-hashes';
}
