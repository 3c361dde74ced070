import { hash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { unescape } from 'node:querystring';
import Denque from 'denque';
import { FormatError, TruncatedError } from '../format-error.js';
import { decompressed } from '../input/decompress.js';
import { headerOf, isPassing, isRedirect, PageError, tooLarge } from './reply.js';
import type { Headers, Reply, Transport } from './reply.js';
import { resolveUrl, type Site } from './site.js';
import { Spool } from '../../base/spool.js';
import type { UrlKeys } from './url-keys.js';
import { FAILURE_FIELD, headOf, replyOf, warcRecords, type WarcRecord } from './warc-records.js';

const MAX_URLS = 8_000_000;
/** For a reply's headers and chunk sizes, beside its body. */
const FRAMING_BYTES = 1024 * 1024;

/** A URL can be recorded many times: in trouble, as a redirect that sets a cookie, and as itself. The highest counts. */
enum Worth {
  Trouble,
  Redirect,
  Answer,
}
const WORTHS = 3;
const NOT_MODIFIED = 304;

interface Revisit {
  /** Two ways to the record that has the content. */
  digest: string;
  original: string;
  /** Its own, which may name another next page than the original's do. */
  headers: Headers | undefined;
}

export interface ArchiveOptions {
  maxPageBytes: number;
  /** If not, a page is found under any spelling of its user's name. */
  caseSensitive: boolean;
  /** Other recorders keep these in their files. */
  keys: UrlKeys;
  /** A URL that was polled gives each of its answers in turn, and then stays at the last. Otherwise only that counts. */
  inTurn?: boolean;
}

/** Answers one site's requests from WARC files, in any order and without the network. */
export class WarcArchive implements Transport {
  /** A gzip stream can't be entered in the middle, so the site's records wait here. */
  private readonly spool = new Spool();
  /** From a URL's digest to its offset in the spool and its worth, as one number: there can be millions. */
  private readonly index = new Map<string, number>();
  /** The offsets of revisits by their URL's digest, and of responses by their payload's. */
  private readonly revisits = new Map<string, number>();
  private readonly payloads = new Map<string, number>();
  /** Where robots.txt redirects to, off the site. */
  private readonly robotsTargets = new Set<string>();
  /** With `inTurn`: each URL's unread answers, with their offsets and the times at which they were recorded. */
  private readonly unread = new Map<string, Denque<[number, number]>>();
  /** With `inTurn`. `time` is that of the last one read, in milliseconds. */
  readonly answers: { total: number; read: number; time?: number | undefined } = { total: 0, read: 0 };

  constructor(
    private readonly site: Pick<Site, 'contains'>,
    private readonly options: ArchiveOptions,
  ) {}

  get urlCount(): number {
    return this.index.size + this.revisits.size;
  }

  /** Reads a WARC, compressed or not. Throws a `FormatError`, or a `CutShortError` after keeping what was whole. */
  async add(path: string, signal: AbortSignal): Promise<void> {
    let count = 0;
    async function* chunks(): AsyncGenerator<Buffer> {
      try {
        yield* decompressed(createReadStream(path, { signal }));
      } catch (error) {
        // The reader of records tells where that one breaks off.
        if (error instanceof TruncatedError) return;
        throw error instanceof FormatError ? new FormatError(`after record ${count}: ${error.message}`) : error;
      }
    }
    for await (const record of warcRecords(chunks(), this.options.maxPageBytes + FRAMING_BYTES)) {
      this.keep(record);
      count++;
    }
  }

  get(url: URL): Promise<Reply | undefined> {
    const key = this.keyOf(url);
    return new Promise((resolve) => {
      const reply = this.nextUnread(key) ?? this.revisited(key) ?? this.replyAt(this.offsetOf(key));
      resolve(reply && this.options.keys.hideIn(reply, this.options.maxPageBytes));
    });
  }

  close(): Promise<void> {
    this.spool.close();
    return Promise.resolve();
  }

  private keep({ fields, block }: WarcRecord): void {
    const url = uriOf(fields['warc-target-uri']);
    if (!url || !(this.site.contains(url) || this.robotsTargets.has(url.href))) return;
    if (Math.max(this.urlCount, this.payloads.size, this.answers.total) >= MAX_URLS) {
      throw new FormatError(`it has more than ${MAX_URLS} of the site's pages`);
    }
    const [type, contentType] = [fields['warc-type'], String(fields['content-type'])];
    if (type === 'response') this.keepResponse(url, fields, block);
    else if (type === 'revisit' && block) this.keepRevisit(url, fields, block);
    else if (type === 'resource' && /html|json/i.test(contentType)) {
      // A resource is a page without its HTTP head.
      const head = Buffer.from(`HTTP/1.1 200 OK\r\ncontent-type: ${contentType}\r\n\r\n`);
      this.keepResponse(url, fields, block && Buffer.concat([head, block]));
    } else if (type === 'metadata' && block?.toString('latin1', 0, FAILURE_FIELD.length) === FAILURE_FIELD) {
      this.place(url, block, Worth.Trouble);
    }
  }

  private keepResponse(url: URL, fields: Headers, block: Buffer | undefined): void {
    const reply = block && !fields['warc-truncated'] ? replyOf(block) : undefined;
    if (!block || !reply) {
      const reason = block ? 'its record holds no whole reply' : tooLarge(this.options.maxPageBytes).message;
      return void this.place(url, Buffer.from(FAILURE_FIELD + reason), Worth.Trouble);
    }
    const offset = this.place(url, block, worthOf(reply.status));
    if (this.options.inTurn && worthOf(reply.status) === Worth.Answer) {
      const key = this.keyOf(url);
      const answers = this.unread.get(key) ?? new Denque();
      answers.push([offset, Date.parse(String(fields['warc-date']))]);
      this.unread.set(key, answers);
      this.answers.total++;
    }
    const digest = fields['warc-payload-digest'];
    if (digest) this.payloads.set(shortened(String(digest)), offset);
    if (isRedirect(reply.status) && (url.pathname === '/robots.txt' || this.robotsTargets.has(url.href))) {
      const target = resolveUrl(headerOf(reply, 'location') ?? '', url);
      if (target && !this.site.contains(target)) this.robotsTargets.add(target.href);
    }
  }

  /** A revisit has the content of another record. That may be in a later file, so it is looked for when asked for. */
  private keepRevisit(url: URL, fields: Headers, block: Buffer): void {
    const head = headOf(block);
    if (head && head.status >= 300 && head.status !== NOT_MODIFIED) {
      // The content of a redirect or a refusal is of no use.
      const bare = `HTTP/1.1 ${head.status}\r\nlocation: ${headerOf(head, 'location') ?? ''}\r\n\r\n`;
      return this.keepResponse(url, {}, Buffer.from(bare, 'latin1'));
    }
    const revisit: Revisit = {
      digest: String(fields['warc-payload-digest']),
      original: (uriOf(fields['warc-refers-to-target-uri']) ?? url).href,
      headers: head?.status === NOT_MODIFIED ? undefined : head?.headers,
    };
    this.revisits.set(this.keyOf(url), this.spool.add(Buffer.from(JSON.stringify(revisit))));
  }

  /** Spools a block and gives its offset. It becomes the URL's reply, unless that has a better one. */
  private place(url: URL, block: Buffer, worth: Worth): number {
    const [key, offset] = [this.keyOf(url), this.spool.add(block)];
    if ((this.index.get(key) ?? 0) % WORTHS <= Number(worth)) this.index.set(key, offset * WORTHS + worth);
    if (worth === Worth.Answer) this.revisits.delete(key);
    return offset;
  }

  private nextUnread(key: string): Reply | undefined {
    const [offset, time] = this.unread.get(key)?.shift() ?? [];
    if (offset === undefined) return undefined;
    this.answers.read++;
    this.answers.time = time || undefined;
    return this.replyAt(offset);
  }

  private revisited(key: string): Reply | undefined {
    const offset = this.revisits.get(key);
    if (offset === undefined) return undefined;
    const { digest, original, headers } = JSON.parse(this.spool.get(offset).toString()) as Revisit;
    const reply = this.replyAt(this.payloads.get(shortened(digest)) ?? this.offsetOf(this.keyOf(new URL(original))));
    if (!reply || !headers) return reply;
    return {
      status: 200,
      headers: { ...headers, 'content-encoding': reply.headers['content-encoding'] },
      body: reply.body,
    };
  }

  private offsetOf(key: string): number | undefined {
    const entry = this.index.get(key);
    return entry === undefined ? undefined : Math.floor(entry / WORTHS);
  }

  /** Throws a `PageError` if what was recorded there is a failure. */
  private replyAt(offset: number | undefined): Reply | undefined {
    if (offset === undefined) return undefined;
    const block = this.spool.get(offset);
    const reply = replyOf(block);
    if (!reply) throw new PageError(block.toString().slice(FAILURE_FIELD.length).trim());
    if (reply.body.length > this.options.maxPageBytes) throw tooLarge(this.options.maxPageBytes);
    return reply;
  }

  /** Programs differ in what they percent-encode. */
  private keyOf(url: URL): string {
    const text = this.options.keys.hide(url.href).replace(/(%[89a-f][\da-f])+|%[2-7][\da-f]/gi, (escaped) => {
      const plain = unescape(escaped);
      return plain.includes('\ufffd') ? escaped.toUpperCase() : plain;
    });
    return shortened(this.options.caseSensitive ? text : text.toLowerCase());
  }
}

const shortened = (text: string): string => hash('sha1', text, 'binary');

/** WARC 1.0's grammar has angle brackets around a URI, and wget follows it. */
function uriOf(field: Headers[string]): URL | undefined {
  return resolveUrl(String(field).replace(/^<(.*)>$/, '$1'));
}

function worthOf(status: number): Worth {
  if (isPassing(status) || status === NOT_MODIFIED) return Worth.Trouble;
  return isRedirect(status) ? Worth.Redirect : Worth.Answer;
}
