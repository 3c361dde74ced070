import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { causeOf, WeirError } from '../../base/errors.js';
import { takeLock } from '../../base/lock.js';
import type { User } from '../../events/friends.js';
import { DISALLOWED } from '../../protocols/web/browser.js';
import { LineFile } from './line-file.js';

const MAX_PAGES = 30_000_000;
const FORMAT = 2;
const NONE = -1;

const scope = z.object({ root: z.string(), maxLevel: z.number().optional(), maxPages: z.number() });
/** Starts the file, and comes again whenever the crawl or its scope changes. The last one holds. */
const header = z.object({ format: z.int(), id: z.string(), scope: scope.optional() });
const fields = z.record(z.string(), z.string()).optional();
const flag = z.boolean().optional();
/** What the entry that led to a user said of their list. */
const announced = z.object({ count: z.string().optional(), partial: flag });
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
  about: z.array(z.object({ fields, hidden: flag, partial: flag })).optional(),
  fields,
  announced: announced.optional(),
  next: z.string().optional(),
});

export type SavedPage = z.infer<typeof savedPage>;
export type Announced = z.infer<typeof announced>;
/** Which part of the site a run covers. */
export type CrawlScope = z.infer<typeof scope>;

/** The pages of one reading of a user's list, in order. */
export interface SavedReading {
  pages: SavedPage[];
  lines: number[];
}

export interface Reuse {
  /** Lists with these statuses are to be fetched again. */
  refetch: readonly User['status'][];
  /** So are lists from before this time. */
  oldest: number;
}

/** What is to become of a user's latest reading. One that is `outdated` may have friends that the next one lacks. */
export type PageState = 'saved' | 'to refetch' | 'outdated';

/** Whether the site withheld a further page, which it may give another time. */
export function isRefusal({ number, status, reason }: SavedPage): boolean {
  return number > 1 && (status === 'missing' || status === 'forbidden') && reason !== DISALLOWED.reason;
}

/**
 * What earlier runs read on each page of a site, as JSON lines. It says nothing of what was stored, so it holds
 * whatever the sinks are. A list that is read anew stays beside the new one until a whole run has told the difference.
 * Only the lines' places are kept in memory.
 */
export class SavedPages {
  /** Runs with the same id only add users and friendships to what the earlier ones gave. */
  crawlId: string = randomId();
  /** Whether this run's crawl takes the place of the last one, which had the same root. */
  replacesCrawl = false;
  damagedLines = 0;
  /** Each user's last line. */
  private readonly index = new Map<string, number>();
  /** For each line, the same user's line before it, and the state of its reading up to there. */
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
    const unlock = lockPages(path);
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
  retire(lines: SavedReading['lines']): void {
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
    const { page, header: about } = readLine(text);
    const before = (page && this.index.get(page.user)) ?? NONE;
    this.previous.push(before);
    this.states.push(page && this.stateAfter(page, this.states[before]));
    if (page) return void this.index.set(page.user, line);

    if (about && about.format > FORMAT) throw new Error('it is from a newer Weir');
    if (about) this.header = about;
    else this.damagedLines++;
    (about ? this.headerLines : this.obsolete).add(line);
  }

  private stateAfter(page: SavedPage, before: PageState | undefined): PageState | undefined {
    const { refetch, oldest } = this.reuse;
    if (page.number === 1)
      return refetch.includes(page.status) ? 'to refetch' : page.time < oldest ? 'outdated' : 'saved';
    // The whole list is read anew: the link to the page may not have lasted, and the names may have moved up since.
    return isRefusal(page) && (refetch.includes('failed') || refetch.includes(page.status)) ? 'outdated' : before;
  }

  private startRun(scope: CrawlScope): void {
    const last = this.header?.scope;
    let onlyAdds =
      this.damagedLines === 0 &&
      !this.reuse.refetch.includes('partial') &&
      scope.root === last?.root &&
      scope.maxPages >= last.maxPages &&
      (scope.maxLevel ?? Infinity) >= (last.maxLevel ?? Infinity);
    for (const line of this.index.values()) onlyAdds &&= this.states[line] !== 'outdated';
    if (onlyAdds && this.header) this.crawlId = this.header.id;
    this.replacesCrawl = !onlyAdds && this.index.size > 0 && scope.root === last?.root;
    if (!onlyAdds || JSON.stringify(scope) !== JSON.stringify(last)) this.writeHeader(this.crawlId, scope);
  }

  private writeHeader(id: string, scope: CrawlScope | undefined): void {
    this.header = { format: FORMAT, id, scope };
    this.headerLines.add(this.file.append(JSON.stringify(this.header)));
  }
}

/** Gives the function that unlocks them. */
export function lockPages(path: string): () => void {
  const unlock = takeLock(`${path}.lock`);
  if (!unlock) throw new WeirError(`another run is crawling this site already, and has ${path} in use`);
  return unlock;
}

export function randomId(): string {
  return randomUUID().replaceAll('-', '').slice(0, 16);
}

/** A damaged line is neither. */
export function readLine(text: string): { page?: SavedPage; header?: z.infer<typeof header> | undefined } {
  const json = parseJson(text);
  const page = savedPage.safeParse(json).data;
  return page ? { page } : { header: header.safeParse(json).data };
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
