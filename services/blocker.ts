import { statSync } from 'node:fs';
import type { Clock } from '../base/clock.js';
import { causeOf } from '../base/errors.js';
import type { Log } from '../base/log.js';
import type { DeadLetter } from '../engine/dead-letters.js';
import type { WeirEvent } from '../events/index.js';
import { dhtHashes } from '../protocols/torrent.js';
import { builtInAbuseWords } from './abuse-words.js';
import { BlockList } from './block-list.js';
import { BlockedHashes } from './blocked-hashes.js';

const CHECK_MS = 1000;
/** A file that changed more recently may be half written. */
const SETTLE_MS = 500;

const JSON_ESCAPE = /\\u([0-9a-f]{4})/gi;
const characterOf = (_: string, code: string): string => String.fromCharCode(parseInt(code, 16));

/** Judges events by block lists, and reads those again when they change. */
export class Blocker {
  /** Why the lists as they now stand can't be used. The rules from before still hold. */
  problem: string | undefined;
  private rules: { list: BlockList; learned: BlockedHashes };
  private version: string;
  private nextCheck = 0;

  /** Without a data folder, what it learns ends with the run. */
  constructor(
    private readonly lists: readonly string[],
    private readonly data: string | undefined,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {
    this.version = this.versionOnDisk().version;
    this.rules = this.load();
  }

  isBlocked(event: WeirEvent): boolean {
    if (event.type === 'row') return this.isBlockedRow(event.fields);
    if (event.type !== 'message' && !('infohash' in event)) return false;
    this.refresh();
    const { list, learned } = this.rules;
    if (event.type === 'message') return list.hashes.has(event.target) || learned.has(event.target);
    if (event.type !== 'torrent') return list.hashes.has(event.infohash) || learned.has(event.infohash);
    const hashes = dhtHashes(event);
    const rule = list.ruleFor({
      hashes,
      name: event.name,
      content: event.content,
      paths: event.files.map(({ path }) => path),
    });
    if (rule !== undefined) for (const hash of hashes) if (!list.hashes.has(hash)) learned.add(hash, rule);
    return rule !== undefined;
  }

  /** What fails before it reaches `block`, such as a dump's row with a bad size, must not leave its name behind either. */
  withholds({ subject, reason }: DeadLetter): boolean {
    if (!this.rules.list.blocksAbuse) return false;
    const words = builtInAbuseWords();
    if (words.matches(reason)) return true;
    if (typeof subject === 'string') return words.matches(subject.replace(JSON_ESCAPE, characterOf));
    if (subject?.type !== 'torrent') return false;
    // An event that failed may have any shape.
    const paths = Array.isArray(subject.files) ? subject.files.map((file) => String(file?.path)) : [];
    return words.matches(String(subject.name), paths);
  }

  /** A row that describes a torrent, as those of the `search` source do. */
  private isBlockedRow({ infohash, name }: Record<string, unknown>): boolean {
    if (typeof infohash !== 'string' || typeof name !== 'string') return false;
    this.refresh();
    const { list, learned } = this.rules;
    return learned.has(infohash) || list.ruleFor({ hashes: [infohash], name, paths: [] }) !== undefined;
  }

  /** Checked as events come, which needs no timer and works on any file system. */
  refresh(): void {
    const now = this.clock.now();
    if (now < this.nextCheck && now >= this.nextCheck - CHECK_MS) return;
    this.nextCheck = now + CHECK_MS;
    const { version, isSettled } = this.versionOnDisk();
    if (version === this.version || !isSettled) return;
    this.version = version;
    try {
      this.rules = this.load();
      this.problem = undefined;
      this.log.info('read the block lists again');
    } catch (error) {
      this.problem = causeOf(error);
      this.log.warn(`${this.problem}. The block lists stay as they were`);
    }
  }

  private load(): Blocker['rules'] {
    const list = new BlockList();
    for (const name of this.lists) list.add(name);
    return { list, learned: new BlockedHashes(this.data, list.ruleIds()) };
  }

  private versionOnDisk(): { version: string; isSettled: boolean } {
    const files = this.lists.map((name) => {
      try {
        return statSync(name);
      } catch {
        return undefined;
      }
    });
    return {
      version: files.map((file) => file && `${file.ino} ${file.size} ${file.mtimeMs} ${file.ctimeMs}`).join(),
      isSettled: files.every((file) => !file || Math.abs(Date.now() - file.mtimeMs) > SETTLE_MS),
    };
  }
}
