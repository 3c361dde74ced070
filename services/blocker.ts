import { statSync } from 'node:fs';
import type { Clock } from '../base/clock.js';
import { causeOf } from '../base/errors.js';
import type { Log } from '../base/log.js';
import type { WeirEvent } from '../events/index.js';
import { dhtHashes } from '../protocols/torrent.js';
import { BlockList } from './block-list.js';
import { BlockedHashes } from './blocked-hashes.js';

const CHECK_MS = 1000;
/** A file that changed more recently may be half written. */
const SETTLE_MS = 500;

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
    if (event.type !== 'message' && !('infohash' in event)) return false;
    this.refresh();
    const { list, learned } = this.rules;
    if (event.type === 'message') return list.hashes.has(event.target) || learned.has(event.target);
    if (event.type !== 'torrent') return list.hashes.has(event.infohash) || learned.has(event.infohash);
    const hashes = dhtHashes(event);
    const rule = list.ruleFor({ ...event, hashes, paths: event.files.map(({ path }) => path) });
    if (rule !== undefined) for (const hash of hashes) if (!list.hashes.has(hash)) learned.add(hash, rule);
    return rule !== undefined;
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
