import { isObject, parseJson } from '../../base/json.js';
import { byteSize } from '../../base/quantities.js';
import { readEventTime, type DateOrder } from '../../base/time.js';
import { FormatError } from '../format-error.js';
import { parseMagnetOrHash } from '../magnet.js';
import { joinPath, MAX_PATH_CHARACTERS } from '../torrent-paths.js';
import type { TorrentFile } from '../torrent.js';

/** As much as the search index takes. Refused here, a longer name is told with its line. */
const MAX_NAME_CHARACTERS = 32_767;
/** What programs write for a date that they don't know. */
const NO_DATE = /^\s*(0|-1|0000-00-00.*|0001-01-01.*)\s*$/;

/** A hash in hex, base32 or base64, as a database prints bytes, or in a magnet link. */
export function readHash(value: unknown): string | undefined {
  if (typeof value !== 'string') return undefined;
  if (/^[0-9a-f]{40}$/.test(value)) return value;
  const text = value.trim();
  if (/^[\w+/-]{27}=$/.test(text)) return Buffer.from(text, 'base64').toString('hex');
  return parseMagnetOrHash(text.replace(/^(\\{1,2}x|0x)/i, ''));
}

export function readName(value: unknown): string {
  // A spreadsheet takes a name such as 1984 for a number.
  if (typeof value !== 'string' && typeof value !== 'bigint' && !Number.isInteger(value))
    throw new FormatError("expected the torrent's name");
  const name = String(value);
  if (name.length > MAX_NAME_CHARACTERS) {
    throw new FormatError(`expected up to ${MAX_NAME_CHARACTERS.toLocaleString('en')} characters`);
  }
  return name;
}

/** Databases export 64-bit numbers as text, and spreadsheets group their digits. "1.234" could be either. */
function wholeNumber(value: unknown): number | undefined {
  const number = typeof value === 'string' ? Number(/^\d+$/.test(value) ? value : digitsIn(value)) : value;
  return Number.isSafeInteger(number) && (number as number) >= 0 ? (number as number) : undefined;
}

function digitsIn(typed: string): string | undefined {
  const text = typed.trim().normalize('NFKC');
  const isGrouped = /^[1-9]\d{0,2}(([,'’\s]\d{3})+|(\.\d{3}){2,})$/.test(text);
  return isGrouped ? text.replace(/\D/g, '') : /^(\d+)(?:[.,]00?)?$/.exec(text)?.[1];
}

function notWhole(value: unknown, expected: string): FormatError {
  const isAmbiguous = typeof value === 'string' && /^\s*\d{1,3}\.\d{3}\s*$/.test(value);
  const advice = '; the point could mark thousands or a fraction, so save the column without digit grouping';
  return new FormatError(isAmbiguous ? expected + advice : expected);
}

/** Bytes. `onRounded` is called for a size such as 1.4 GiB or 1.5E+09, whose last digits are lost. */
export function readSize(value: unknown, onRounded: () => void): number {
  const exact = wholeNumber(value);
  if (exact !== undefined) return exact;
  const text = typeof value === 'string' ? value.trim().replace(/,(?=\d{1,2}\b|\d+e)/i, '.') : '';
  const bytes = Math.round(/^\d(\.\d+)?e\+?\d+$/i.test(text) ? Number(text) : (byteSize.safeParse(text).data ?? NaN));
  if (!Number.isSafeInteger(bytes)) throw notWhole(value, 'expected a whole number of bytes');
  onRounded();
  return bytes;
}

export function readCount(value: unknown): number | undefined {
  // Indexes write -1 for a swarm that they have not counted.
  if (value === -1 || value === '-1') return undefined;
  const count = wholeNumber(value);
  if (count === undefined || count >= 2 ** 32) throw notWhole(value, 'expected a whole number');
  return count;
}

/** Microseconds, or nothing for a date that stands for "unknown". */
export function readDate(value: unknown, order: DateOrder | undefined): number | undefined {
  return (typeof value === 'string' || typeof value === 'number') && NO_DATE.test(String(value))
    ? undefined
    : readEventTime(value, order);
}

/** A list of files, which a table holds as JSON text. It stops at the first bad one, however long the list. */
export function readFiles(value: unknown): TorrentFile[] {
  // Some indexes give only their number.
  if (wholeNumber(value) !== undefined) return [];
  const list = typeof value === 'string' && value.startsWith('[') ? parseJson(value) : value;
  if (!Array.isArray(list)) throw new FormatError('expected a list of { path, size }');
  let characters = 0;
  return list.map((entry: unknown, index) => {
    const file = readFile(entry);
    if (!file) throw new FormatError(`file ${index + 1} needs a path, and a size in whole bytes`);
    characters += file.path.length;
    if (characters > MAX_PATH_CHARACTERS) {
      throw new FormatError(`the paths add up to more than ${MAX_PATH_CHARACTERS} characters`);
    }
    return file;
  });
}

function readFile(entry: unknown): TorrentFile | undefined {
  if (!isObject(entry)) return undefined;
  const valueOf = (...names: RegExp[]): unknown =>
    names.map((name) => entry[Object.keys(entry).find((key) => name.test(key)) ?? '']).find((one) => one || one === 0);
  const path = entry.path ?? valueOf(/^path$/i, /^name$/i);
  const size = wholeNumber(entry.size ?? valueOf(/^size$/i, /^length$/i));
  if (size === undefined) return undefined;
  if (typeof path === 'string') return { path, size };
  const isParts = Array.isArray(path) && path.every((part) => typeof part === 'string');
  return isParts ? { path: joinPath(path), size } : undefined;
}

/** How indexes label each kind of content. The first that fits counts, so "Anime - Movies" is anime. */
const CONTENT_LABELS = {
  adult: /\b(xxx|adult|porn|hentai)\b/,
  anime: /\banime\b/,
  audiobook: /\baudio ?books?\b/,
  comic: /\b(comics?|manga)\b/,
  ebook: /\b(e ?books?|literature)\b/,
  software: /\b(software|games?|apps?|applications?)\b/,
  tv: /\b(tv|television|series)\b/,
  movie: /\b(movies?|films?)\b/,
  music: /\bmusic\b/,
};
export type StatedContent = keyof typeof CONTENT_LABELS;

export function readContent(label: string): StatedContent | undefined {
  const words = label
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^a-z]+/g, ' ');
  return (Object.keys(CONTENT_LABELS) as StatedContent[]).find((kind) => CONTENT_LABELS[kind].test(words));
}
