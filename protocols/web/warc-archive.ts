import { hash, randomUUID } from 'node:crypto';
import { appendFileSync, closeSync, createReadStream, openSync, readSync, unlinkSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { unescape } from 'node:querystring';
import { pipeline } from 'node:stream';
import { constants, createGunzip, deflateRawSync, inflateRawSync } from 'node:zlib';
import { FormatError } from '../format-error.js';
import { isPassing, isRedirect, PageError, tooLarge, type Reply, type Transport } from './reply.js';
import { resolveUrl, type Site } from './site.js';
import { FAILURE_FIELD, replyOf, warcRecords, type WarcRecord } from './warc-records.js';

const MAX_URLS = 8_000_000;
/** Room for a reply's headers and chunk sizes, beside its body. */
const FRAMING_BYTES = 1024 * 1024;

/** A URL can be recorded many times: in trouble, as a redirect that sets a cookie, and as itself. The highest counts. */
enum Worth {
  Trouble,
  Redirect,
  Answer,
}
const WORTHS = 3;

export interface ArchiveOptions {
  maxPageBytes: number;
  /** If not, a page is found under any spelling of its user's name. */
  caseSensitive: boolean;
}

/** Answers one site's requests from WARC files, in any order and without the network. */
export class WarcArchive implements Transport {
  /** A gzip stream can't be entered in the middle, so the site's records wait in a nameless scratch file. */
  private readonly spool: number;
  private spooledBytes = 0;
  /** From a URL's digest to its offset in the spool and its worth, as one number: there can be millions. */
  private readonly index = new Map<string, number>();

  constructor(
    private readonly site: Site,
    private readonly options: ArchiveOptions,
  ) {
    const path = join(tmpdir(), `weir-warc-${randomUUID()}`);
    this.spool = openSync(path, 'wx+', 0o600);
    unlinkSync(path);
  }

  get urlCount(): number {
    return this.index.size;
  }

  /** Reads a WARC, compressed or not. Throws a `FormatError`, or a `CutShortError` after keeping what was whole. */
  async add(path: string, signal: AbortSignal): Promise<void> {
    const isCompressed = await isGzip(path);
    const file = createReadStream(path, { signal });
    const chunks = isCompressed
      ? pipeline(file, createGunzip({ finishFlush: constants.Z_SYNC_FLUSH }), () => undefined)
      : file;
    let count = 0;
    try {
      for await (const record of warcRecords(chunks, this.options.maxPageBytes + FRAMING_BYTES)) {
        this.keep(record);
        count++;
      }
    } catch (error) {
      const isDamage = (error as NodeJS.ErrnoException).code?.startsWith('Z_');
      throw isDamage ? new FormatError(`its gzip data is damaged after record ${count}`) : error;
    }
  }

  get(url: URL): Promise<Reply | undefined> {
    const entry = this.index.get(this.keyOf(url));
    if (entry === undefined) return Promise.resolve(undefined);
    const offset = Math.floor(entry / WORTHS);
    const block = inflateRawSync(this.read(offset + 4, this.read(offset, 4).readUInt32LE()));
    const reply = replyOf(block);
    if (!reply) return Promise.reject(new PageError(block.toString().slice(FAILURE_FIELD.length).trim()));
    const { maxPageBytes } = this.options;
    return reply.body.length > maxPageBytes ? Promise.reject(tooLarge(maxPageBytes)) : Promise.resolve(reply);
  }

  close(): Promise<void> {
    closeSync(this.spool);
    return Promise.resolve();
  }

  private keep({ fields, block }: WarcRecord): void {
    const type = fields['warc-type'];
    const isFailure = type === 'metadata' && block?.toString('latin1', 0, FAILURE_FIELD.length) === FAILURE_FIELD;
    if (type !== 'response' && !isFailure) return;
    // WARC 1.0's grammar has angle brackets here, and wget follows it.
    const url = resolveUrl(String(fields['warc-target-uri']).replace(/^<(.*)>$/, '$1'));
    if (!url || !this.site.contains(url)) return;
    const reply = block && !isFailure && !fields['warc-truncated'] ? replyOf(block) : undefined;
    if (block && (reply || isFailure)) return this.spoolBlock(url, block, worthOf(reply));
    const reason = block ? 'its record holds no whole reply' : tooLarge(this.options.maxPageBytes).message;
    this.spoolBlock(url, Buffer.from(FAILURE_FIELD + reason), Worth.Trouble);
  }

  private spoolBlock(url: URL, block: Buffer, worth: Worth): void {
    const key = this.keyOf(url);
    if ((this.index.get(key) ?? 0) % WORTHS > Number(worth)) return;
    if (this.index.size >= MAX_URLS) throw new FormatError(`it has more than ${MAX_URLS} of the site's URLs`);
    const packed = Buffer.concat([Buffer.alloc(4), deflateRawSync(block, { level: 1 })]);
    packed.writeUInt32LE(packed.length - 4);
    appendFileSync(this.spool, packed);
    this.index.set(key, this.spooledBytes * WORTHS + worth);
    this.spooledBytes += packed.length;
  }

  /** Programs differ in what they percent-encode. */
  private keyOf(url: URL): string {
    const text = url.href.replace(/(%[89a-f][\da-f])+|%[2-7][\da-f]/gi, (escaped) => {
      const plain = unescape(escaped);
      return plain.includes('\ufffd') ? escaped.toUpperCase() : plain;
    });
    return hash('sha1', this.options.caseSensitive ? text : text.toLowerCase(), 'binary');
  }

  private read(offset: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafe(length);
    readSync(this.spool, bytes, 0, length, offset);
    return bytes;
  }
}

function worthOf(reply: Reply | undefined): Worth {
  if (!reply || isPassing(reply.status)) return Worth.Trouble;
  return isRedirect(reply.status) ? Worth.Redirect : Worth.Answer;
}

async function isGzip(path: string): Promise<boolean> {
  const file = await open(path);
  try {
    return (await file.read(Buffer.alloc(2), 0, 2, 0)).buffer.readUInt16BE() === 0x1f8b;
  } finally {
    await file.close();
  }
}
