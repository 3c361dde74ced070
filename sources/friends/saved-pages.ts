import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { causeOf, WeirError } from '../../base/errors.js';
import { takeLock } from '../../base/lock.js';
import { LineFile } from './line-file.js';

const MAX_PAGES = 30_000_000;
const FORMAT = 2;
const NONE = -1;

const scope = z.object({ root: z.string(), maxLevel: z.number().optional(), maxPages: z.number() });
/** Starts the file, and comes again whenever the crawl or its scope changes. The last one holds. */
const header = z.object({ format: z.int(), id: z.string(), scope: scope.optional() });
const fields = z.record(z.string(), z.string()).optional();
const savedPage = z.object({
  /** The key of the user's name. */
  user: z.string(),
  /** From 1. Each first page starts another reading of the user's list. */
  number: z.int(),
  /** Milliseconds since 1970. */
  time: z.number(),
  status: z.enum(['queued', 'fetched', 'missing', 'forbidden', 'failed']),
  reason: z.string().optional(),
  /** After redirects. */
  url: z.string().optional(),
  friends: z.array(z.string()),
  about: z.array(z.object({ fields, hidden: z.boolean().optional() })).optional(),
  fields,
  next: z.string().optional(),
});

export type SavedPage = z.infer<typeof savedPage>;
/** Which part of the site a run covers. */
export type CrawlScope = z.infer<typeof scope>;

/** The pages of one reading of a user's list, in order. */
export interface SavedReading {
  pages: SavedPage[];
  lines: number[];
}

export interface Reuse {
  /** Pages with these statuses are to be fetched again. */
  refetch: readonly SavedPage['status'][];
  /** So are pages from before this time. */
  oldest: number;
}

/** What is to become of a user's latest first page. */
export type PageState = 'saved' | 'to refetch' | 'expired';

/**
 * What earlier runs read on each page of a site, as JSON lines. It says nothing of what was stored, so it holds
 * whatever the sinks are. A list that is read anew stays beside the new one until a whole run has told the difference.
 * Only the lines' places are kept in memory.
 */
export class SavedPages {
  /** Runs with the same id only add users and friendships to what the earlier ones gave. */
  crawlId: string = randomId();
  /** Whether this run's crawl takes the place of one that these pages served before. */
  replacesCrawl = false;
  damagedLines = 0;
  /** Each user's last line. */
  private readonly index = new Map<string, number>();
  /** For each line, the same user's line before it, and the state of the first page that it follows. */
  private readonly previous: number[] = [];
  private readonly states: (PageState | undefined)[] = [];
  private readonly obsolete = new Set<number>();
  private readonly headerLines = new Set<number>();
  private header: z.infer<typeof header> | undefined;

  private constructor(
    private readonly file: LineFile,
    private readonly reuse: Reuse,
    private readonly unlock: () => void,
  ) {}

  static async open(path: string, reuse: Reuse, scope: CrawlScope, signal: AbortSignal): Promise<SavedPages> {
    const unlock = takeLock(`${path}.lock`);
    if (!unlock) throw new WeirError(`another run is crawling this site already, and has ${path} in use`);
    let pages: SavedPages | undefined;
    try {
      pages = new SavedPages(new LineFile(path), reuse, unlock);
      await pages.file.scan(pages.load.bind(pages), signal);
      pages.startRun(scope);
      return pages;
    } catch (error) {
      if (pages) await pages.close();
      else unlock();
      throw signal.aborted || error instanceof WeirError
        ? error
        : new WeirError(`can't use ${path}: ${causeOf(error)}`);
    }
  }

  /** The number of users whose first page need not be fetched. */
  get reusableLists(): number {
    let count = 0;
    for (const line of this.index.values()) if (this.states[line] === 'saved') count++;
    return count;
  }

  get hasRetired(): boolean {
    return this.obsolete.size > 0;
  }

  stateOf(user: string): PageState | undefined {
    return this.states[this.index.get(user) ?? NONE];
  }

  canReuse(page: SavedPage): boolean {
    return this.stateOfPage(page) === 'saved';
  }

  /** The oldest first. Pages that this run adds are not found: it never needs one twice. */
  readingsOf(user: string): SavedReading[] {
    const lines: number[] = [];
    for (let line = this.index.get(user) ?? NONE; line !== NONE; line = this.previous[line] ?? NONE) lines.push(line);
    const readings: SavedReading[] = [];
    for (const line of lines.reverse()) {
      const page = JSON.parse(this.file.read(line).toString()) as SavedPage;
      if (page.number === 1) readings.push({ pages: [], lines: [] });
      const reading = readings.at(-1);
      reading?.lines.push(line);
      // Once a page is read anew, the ones after it belong to an older list.
      if (reading && page.number <= reading.pages.length + 1) reading.pages.splice(page.number - 1, Infinity, page);
    }
    return readings;
  }

  add(page: SavedPage): void {
    this.file.append(JSON.stringify(page));
  }

  /** Notes that a reading is of no more use once this run is whole. */
  retire({ lines }: SavedReading): void {
    for (const line of lines) this.obsolete.add(line);
  }

  /** Has the next run start another crawl, since it may take back what this one gave. */
  closeCrawl(): void {
    if (this.header?.id === this.crawlId) this.writeHeader(randomId(), this.header.scope);
  }

  /** Forgets the retired readings. Call it last, when all of a whole run's events are stored. */
  compact(): void {
    const isKept = (line: number): boolean => !this.obsolete.has(line) && !this.headerLines.has(line);
    this.file.rewrite(JSON.stringify(this.header), isKept);
  }

  async close(): Promise<void> {
    try {
      await this.file.close();
    } finally {
      this.unlock();
    }
  }

  private load(text: string, line: number): void {
    if (line > MAX_PAGES) throw new Error(`it has more than ${MAX_PAGES} pages`);
    const json = parseJson(text);
    const page = savedPage.safeParse(json).data;
    const before = (page && this.index.get(page.user)) ?? NONE;
    this.previous.push(before);
    this.states.push(page?.number === 1 ? this.stateOfPage(page) : this.states[before]);
    if (page) return void this.index.set(page.user, line);

    const about = header.safeParse(json).data;
    if (about && about.format > FORMAT) throw new Error('it is from a newer Weir');
    if (about) this.header = about;
    else this.damagedLines++;
    (about ? this.headerLines : this.obsolete).add(line);
  }

  private stateOfPage({ time, status }: SavedPage): PageState {
    return this.reuse.refetch.includes(status) ? 'to refetch' : time < this.reuse.oldest ? 'expired' : 'saved';
  }

  private startRun(scope: CrawlScope): void {
    const last = this.header?.scope;
    let onlyAdds =
      this.damagedLines === 0 &&
      scope.root === last?.root &&
      scope.maxPages >= last.maxPages &&
      (scope.maxLevel ?? Infinity) >= (last.maxLevel ?? Infinity);
    for (const line of this.index.values()) onlyAdds &&= this.states[line] !== 'expired';
    if (onlyAdds && this.header) this.crawlId = this.header.id;
    this.replacesCrawl = !onlyAdds && this.index.size > 0;
    if (!onlyAdds || JSON.stringify(scope) !== JSON.stringify(last)) this.writeHeader(this.crawlId, scope);
  }

  private writeHeader(id: string, scope: CrawlScope | undefined): void {
    this.header = { format: FORMAT, id, scope };
    this.headerLines.add(this.file.append(JSON.stringify(this.header)));
  }
}

export function randomId(): string {
  return randomUUID().replaceAll('-', '').slice(0, 16);
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
