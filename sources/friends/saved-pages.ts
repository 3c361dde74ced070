import { randomUUID } from 'node:crypto';
import { appendFileSync, closeSync, createReadStream, ftruncateSync, openSync, readSync, renameSync } from 'node:fs';
import { z } from 'zod';
import { causeOf, WeirError } from '../../base/errors.js';
import { user } from '../../events/friends.js';
import { takeLock } from '../../base/lock.js';

const MAX_PAGES = 10_000_000;
const FORMAT = 1;
const header = z.object({ format: z.int(), id: z.string() });
const savedPage = z.object({
  /** The key of the user's name. */
  user: z.string(),
  /** From 1. */
  number: z.int(),
  /** Milliseconds since 1970. */
  time: z.number(),
  status: user.schema.shape.status,
  reason: z.string().optional(),
  /** After redirects. */
  url: z.string().optional(),
  friends: z.array(z.string()),
  next: z.string().optional(),
});

export type SavedPage = z.infer<typeof savedPage>;

export interface Reuse {
  /** Pages with these statuses are to be fetched again. */
  refetch: readonly SavedPage['status'][];
  /** So are pages from before this time. */
  oldest: number;
}

/** Stands in the index for a page that was saved, but is to be fetched again. */
const STALE = -1;

/**
 * What earlier runs read on each page of a site, as JSON lines. It says nothing of what was stored, so it is written
 * the moment a page is read, and holds whatever the sinks are. Only the lines' places are kept in memory.
 */
export class SavedPages {
  /** Changes whenever pages are forgotten: what followed from them may then be untrue. */
  id: string = randomUUID();
  damagedLines = 0;
  private readonly index = new Map<string, number>();
  /** Where each line starts, and where the last one ends. */
  private offsets = [0];

  private constructor(
    readonly path: string,
    private file: number,
    private readonly unlock: () => void,
  ) {}

  static async open(path: string, reuse: Reuse, signal: AbortSignal): Promise<SavedPages> {
    const unlock = takeLock(`${path}.lock`);
    if (!unlock) throw new WeirError(`another run is crawling this site already, and has ${path} in use`);
    let pages: SavedPages | undefined;
    try {
      pages = new SavedPages(path, openSync(path, 'a+', 0o600), unlock);
      if (!(await pages.load(reuse, signal))) pages.rewrite();
      return pages;
    } catch (error) {
      if (pages) pages.close();
      else unlock();
      throw signal.aborted ? error : new WeirError(`can't use ${path}: ${causeOf(error)}`);
    }
  }

  get size(): number {
    return this.index.size;
  }

  /** How an earlier run left a user's first page. */
  stateOf(user: string): 'saved' | 'stale' | undefined {
    const line = this.index.get(user);
    return line === undefined ? undefined : line === STALE ? 'stale' : 'saved';
  }

  /** Pages that this run adds are not found: it never needs one twice. */
  get(user: string, number: number): SavedPage | undefined {
    const line = this.index.get(keyOf({ user, number })) ?? STALE;
    return line === STALE ? undefined : (JSON.parse(this.read(line).toString()) as SavedPage);
  }

  add(page: SavedPage): void {
    try {
      appendFileSync(this.file, `${JSON.stringify(page)}\n`);
    } catch (error) {
      throw new WeirError(`can't write ${this.path}: ${causeOf(error)}`);
    }
  }

  close(): void {
    closeSync(this.file);
    this.unlock();
  }

  /** Tells whether the file can stay as it is: it has its header, and no line is damaged or too old. */
  private async load({ refetch, oldest }: Reuse, signal: AbortSignal): Promise<boolean> {
    let [hasHeader, hasExpired] = [false, false];
    for await (const lines of wholeLines(createReadStream(this.path, { signal }))) {
      for (const bytes of lines) {
        const line = this.offsets.push((this.offsets.at(-1) ?? 0) + bytes.length) - 2;
        const json = parseJson(bytes);
        const about = line === 0 ? header.safeParse(json).data : undefined;
        const page = savedPage.safeParse(json).data;
        if (about && about.format > FORMAT) throw new Error('it is from a newer Weir');
        if (about) [this.id, hasHeader] = [about.id, true];
        else if (!page) this.damagedLines++;
        else if (page.time >= oldest) this.index.set(keyOf(page), refetch.includes(page.status) ? STALE : line);
        else hasExpired = true;
      }
      if (this.index.size > MAX_PAGES) throw new Error(`it has more than ${MAX_PAGES} pages`);
    }
    // A crash can leave half a line.
    ftruncateSync(this.file, this.offsets.at(-1));
    return hasHeader && !hasExpired && this.damagedLines === 0;
  }

  /** Replaces the file with one that holds only the pages still of use. */
  private rewrite(): void {
    const draft = `${this.path}.new`;
    const file = openSync(draft, 'a+', 0o600);
    const offsets = [0];
    const append = (bytes: Buffer): number => {
      appendFileSync(file, bytes);
      return offsets.push((offsets.at(-1) ?? 0) + bytes.length) - 2;
    };
    ftruncateSync(file);
    this.id = randomUUID();
    append(Buffer.from(`${JSON.stringify({ format: FORMAT, id: this.id })}\n`));
    for (const [key, line] of this.index) if (line !== STALE) this.index.set(key, append(this.read(line)));
    renameSync(draft, this.path);
    closeSync(this.file);
    [this.file, this.offsets] = [file, offsets];
  }

  private read(line: number): Buffer {
    const [start = 0, end = 0] = this.offsets.slice(line, line + 2);
    const bytes = Buffer.allocUnsafe(end - start);
    readSync(this.file, bytes, 0, bytes.length, start);
    return bytes;
  }
}

/** No name has a line break in it. */
function keyOf({ user, number }: Pick<SavedPage, 'user' | 'number'>): string {
  return number === 1 ? user : `${user}\n${number}`;
}

function parseJson(bytes: Buffer): unknown {
  try {
    return JSON.parse(bytes.toString());
  } catch {
    return undefined;
  }
}

/** Each chunk's finished lines, as bytes with their line breaks, so that their lengths add up to offsets. */
async function* wholeLines(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer[]> {
  let unfinished: Buffer[] = [];
  for await (const chunk of chunks) {
    const lines: Buffer[] = [];
    let start = 0;
    for (let end = chunk.indexOf(10) + 1; end > 0; start = end, end = chunk.indexOf(10, start) + 1) {
      const part = chunk.subarray(start, end);
      lines.push(unfinished.length > 0 ? Buffer.concat([...unfinished, part]) : part);
      unfinished = [];
    }
    unfinished.push(chunk.subarray(start));
    yield lines;
  }
}
