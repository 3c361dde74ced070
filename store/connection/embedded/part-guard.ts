import { readdir, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Session } from 'chdb';
import { syncTree } from '../../../base/files.js';

interface Part {
  path: string;
  isActive: 0 | 1;
  /** It came from a merge or a mutation, and so replaces other parts. */
  isRewritten: 0 | 1;
  bytes: number;
  /** It is too new to tell from a part that this process wrote. */
  isRecent: 0 | 1;
}

/** Empty parts come last: such a part hides those of a dropped partition, and must outlast them. */
const PARTS = `SELECT path, active AS isActive, level > 0 OR data_version != min_block_number AS isRewritten,
                 bytes_on_disk AS bytes, modification_time > now() - INTERVAL 5 MINUTE AS isRecent
               FROM system.parts ORDER BY rows = 0`;
const POLL_MS = 20;
/** A part's checksums cover neither file. */
const UNSUMMED_FILES = ['checksums.txt', 'columns.txt'];

/**
 * Looks over the parts that the embedded ClickHouse writes, for two faults of its own. It doesn't sync a merged text
 * index, and it ignores a write that fails on a full disk, which leaves a part with short files.
 */
export class PartGuard {
  private sound: Set<string>;
  private replaced: string[] = [];
  private latest: Promise<unknown> = Promise.resolve();

  constructor(private readonly session: Session) {
    // Opening has checked the size of every file. But merges begin with it, and one may have ended already.
    const { data } = JSON.parse(session.query(PARTS, 'JSON')) as { data: Part[] };
    this.sound = new Set(data.filter((part) => !(part.isRecent && part.isRewritten)).map(({ path }) => path));
  }

  /** Syncs the parts that are new since the last call, and tells whether they are all whole. */
  secure(): Promise<boolean> {
    const result = this.latest.then(() => this.secureNew());
    this.latest = result.catch(() => undefined);
    return result;
  }

  /** Gives false if the last look failed. The replaced parts then stay, and the next opening sorts them out. */
  async close(): Promise<boolean> {
    await this.latest;
    const isSecured = await this.endMerges().then(
      () => this.secure().catch(() => false),
      () => false,
    );
    this.session.close();
    if (!isSecured) this.replaced = [];
    return isSecured;
  }

  /**
   * Deletes the parts whose successors `secure` found whole. ClickHouse leaves them at its exit, with purged rows in
   * them, so call this once it has closed.
   */
  async removeReplaced(): Promise<void> {
    for (const path of this.replaced) {
      // Under this name ClickHouse takes a half-deleted part for rubbish, not for damage.
      const rubbish = join(dirname(path), `delete_tmp_${basename(path)}`);
      await rename(path, rubbish).catch(ignoreGone);
      await rm(rubbish, { recursive: true, force: true });
    }
  }

  /** A merge that is nearly done outlives the order to stop, and its part would escape the last look. */
  private async endMerges(): Promise<void> {
    await this.session.queryAsync('SYSTEM STOP MERGES');
    while ((await this.session.queryAsync('SELECT 1 FROM system.merges')).bytes().length > 0) await sleep(POLL_MS);
  }

  private async secureNew(): Promise<boolean> {
    this.replaced = [];
    const parts = (await this.session.queryAsync(PARTS, { format: 'JSON' })).json<{ data: Part[] }>().data;
    const active = parts.filter(({ isActive }) => isActive);
    for (const part of active.filter(({ path }) => !this.sound.has(path))) {
      if ((await isWhole(part).catch(ignoreGone)) === false) return false;
      if (part.isRewritten) await syncTree(part.path).catch(ignoreGone);
    }
    this.sound = new Set(active.map(({ path }) => path));
    this.replaced = parts.filter(({ isActive }) => !isActive).map(({ path }) => path);
    return true;
  }
}

async function isWhole({ path, bytes }: Part): Promise<boolean> {
  let summed = 0;
  for (const name of await readdir(path, { recursive: true })) {
    const status = await stat(join(path, name));
    if (!UNSUMMED_FILES.includes(name)) summed += status.isFile() ? status.size : 0;
    else if (status.size === 0) return false;
  }
  return summed >= bytes;
}

/** A table can be dropped at any moment. */
function ignoreGone(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
}
