import { isUtf8 } from 'node:buffer';
import { hash } from 'node:crypto';
import iconv from 'iconv-lite';
import { atOnce, type Work } from '../base/slices.js';
import { ABSENT, BencodeScanner, ROOT, type Span } from './bencode.js';
import { FormatError } from './format-error.js';
import { joinPath, MAX_PATH_CHARACTERS } from './torrent-paths.js';

export interface TorrentFile {
  path: string;
  size: number;
}

/** What Weir keeps of a torrent. Padding files are left out of `files` and `size`. */
export interface TorrentDetails {
  infohash: string;
  /** The whole SHA-256 hash of a v2 or hybrid torrent. */
  infohash_v2?: string;
  name: string;
  /** The name's bytes in hex, where they are not UTF-8. */
  raw_name?: string;
  comment?: string;
  /** BEP 27: meant for one tracker's members, and not for the DHT. */
  private?: boolean;
  /** Its hashes were worked out from this very metadata. */
  verified?: boolean;
  size: number;
  files: TorrentFile[];
}

/** Real metadata reaches 24 MB and 166,000 files. */
const LIMITS = { depth: 200, values: 8_000_000 };
/** No file system takes a path of more parts. */
const MAX_PATH_PARTS = 32_767;
const ENTRIES_BETWEEN_PAUSES = 256;
const PADDING_PREFIX = '_____padding_file_';

export const parseTorrentFile = (bytes: Buffer): TorrentDetails => atOnce(torrentFileDetails(bytes));
export const parseInfo = (bytes: Buffer): TorrentDetails => atOnce(infoDetails(bytes));

/** Reads a .torrent file. Bytes after its dictionary are ignored. */
export function* torrentFileDetails(bytes: Buffer): Work<TorrentDetails> {
  const scanner = new BencodeScanner(LIMITS);
  scanner.scan(bytes);
  const encoding = scanner.text(scanner.get(ROOT, 'encoding'), 'latin1');
  const reader = new InfoReader(scanner, scanner.get(ROOT, 'info'), encoding);
  const comment = reader.text(ROOT, 'comment');
  return { ...(yield* reader.details()), ...(comment ? { comment } : {}) };
}

/** Reads an `info` dictionary, as peers send it. */
export function* infoDetails(bytes: Buffer): Work<TorrentDetails> {
  const scanner = new BencodeScanner(LIMITS);
  scanner.scan(bytes);
  return yield* new InfoReader(scanner, ROOT, undefined).details();
}

/** The hashes that the DHT knows a torrent by: a hybrid has two. */
export function dhtHashes({ infohash, infohash_v2 }: Pick<TorrentDetails, 'infohash' | 'infohash_v2'>): string[] {
  return infohash_v2 && !infohash_v2.startsWith(infohash) ? [infohash, infohash_v2.slice(0, 40)] : [infohash];
}

class InfoReader {
  private readonly files: TorrentFile[] = [];
  private pathCharacters = 0;
  private entries = 0;
  private readonly encoding: string | undefined;

  constructor(
    private readonly scanner: BencodeScanner,
    private readonly info: Span,
    declared: string | undefined,
  ) {
    if (!scanner.isDictionary(info)) throw new FormatError('it has no "info" dictionary');
    // iconv-lite also lists ways of writing bytes, which are no character sets.
    const isLegacy = declared && !/^(utf-?8|hex|base64)$/i.test(declared) && iconv.encodingExists(declared);
    this.encoding = isLegacy ? declared : undefined;
  }

  *details(): Work<TorrentDetails> {
    const { scanner, info, files } = this;
    const name = this.text(info, 'name') ?? '';
    const list = scanner.get(info, 'files');
    const tree = scanner.get(info, 'file tree');
    const isV1 = scanner.isList(list) || scanner.get(info, 'length') !== ABSENT;
    const isV2 = scanner.integer(scanner.get(info, 'meta version')) === 2 && scanner.isDictionary(tree);
    if (scanner.isList(list)) yield* this.readList(list);
    else if (isV1) files.push({ path: name, size: this.sizeOf(info, name) });
    else if (isV2) yield* this.readTree(tree, '');
    else throw new FormatError('its "info" dictionary lists no files');

    const size = files.reduce((sum, file) => sum + file.size, 0);
    if (!Number.isSafeInteger(size)) throw new FormatError('its files add up to more than 8 PiB');
    const source = scanner.source(info);
    const v2 = isV2 ? hash('sha256', source) : undefined;
    const rawName = scanner.bytes(scanner.get(info, 'name'));
    return {
      infohash: v2 && !isV1 ? v2.slice(0, 40) : hash('sha1', source),
      ...(v2 ? { infohash_v2: v2 } : {}),
      name,
      ...(rawName && !isUtf8(rawName) ? { raw_name: rawName.toString('hex') } : {}),
      // BEP 27 says 1. libtorrent takes any other number but 0 in the same way.
      ...(scanner.integer(scanner.get(info, 'private')) ? { private: true } : {}),
      verified: true,
      size,
      files,
    };
  }

  /** The text under `key`, preferring its `.utf-8` twin. */
  text(dictionary: Span, key: string): string | undefined {
    const { scanner } = this;
    return scanner.text(scanner.get(dictionary, `${key}.utf-8`), 'utf8') || this.decode(scanner.get(dictionary, key));
  }

  private decode(span: Span): string | undefined {
    if (!this.encoding) return this.scanner.text(span, 'utf8');
    const bytes = this.scanner.bytes(span);
    return bytes && iconv.decode(bytes, this.encoding).toWellFormed();
  }

  private *readList(list: Span): Work<void> {
    const { scanner } = this;
    for (const file of scanner.items(list)) {
      const utf8 = this.partsOf(file, 'path.utf-8').map((part) => scanner.text(part, 'utf8'));
      const parts = utf8.length ? utf8 : this.partsOf(file, 'path').map((part) => this.decode(part));
      const path = joinPath(parts);
      this.countPath(path);
      this.addFile(file, path);
      yield;
    }
  }

  private partsOf(file: Span, key: string): Span[] {
    const parts = this.scanner.items(this.scanner.get(file, key));
    if (parts.length > MAX_PATH_PARTS) throw new FormatError(`one of its paths has more than ${MAX_PATH_PARTS} parts`);
    return parts;
  }

  private *readTree(folder: Span, path: string): Work<void> {
    // A file is a folder with one unnamed entry. Empty folders count as well, since each copies its parent's path.
    this.countPath(path);
    for (const [key, child] of this.scanner.entries(folder)) {
      // BEP 52 makes the tree UTF-8 whatever the torrent declares.
      const name = this.scanner.text(key, 'utf8') ?? '';
      if (name === '') this.addFile(child, path);
      else yield* this.readTree(child, joinPath([path, name]));
      // A pause passes through every level of the tree, so not each entry makes one.
      if (++this.entries % ENTRIES_BETWEEN_PAUSES === 0) yield;
    }
  }

  private countPath(path: string): void {
    this.pathCharacters += path.length;
    if (this.pathCharacters > MAX_PATH_CHARACTERS) {
      throw new FormatError(`its paths add up to more than ${MAX_PATH_CHARACTERS} characters`);
    }
  }

  private addFile(file: Span, path: string): void {
    const attributes = this.scanner.text(this.scanner.get(file, 'attr'), 'latin1') ?? '';
    if (attributes.includes('p') || path.startsWith(PADDING_PREFIX, path.lastIndexOf('/') + 1)) return;
    // BEP 47: a symbolic link need not state a length.
    this.files.push({ path, size: attributes.includes('l') ? 0 : this.sizeOf(file, path) });
  }

  private sizeOf(file: Span, path: string): number {
    const size = this.scanner.integer(this.scanner.get(file, 'length'));
    if (size === undefined || size < 0) throw new FormatError(`its file "${path.slice(0, 100)}" has no valid length`);
    return size;
  }
}
