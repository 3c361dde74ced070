import { appendFileSync, existsSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** Over a million hashes. Past it a torrent is still blocked, but fetched again first. */
const MAX_FILE_BYTES = 64 * 2 ** 20;

/**
 * The hashes of blocked torrents that no list names outright, so that they aren't fetched again. Each is kept with its rule,
 * and is free again once that rule leaves the lists.
 */
export class BlockedHashes {
  private readonly hashes = new Set<string>();
  private readonly path: string | undefined;
  private bytes = 0;

  /** Without a data folder, nothing outlasts the run. */
  constructor(
    private readonly data: string | undefined,
    rules: ReadonlySet<string>,
  ) {
    this.path = data && join(data, 'blocked-hashes');
    if (!this.path || rules.size === 0 || !existsSync(this.path)) return;
    this.bytes = statSync(this.path).size;
    for (const [, hash = '', rule = ''] of readFileSync(this.path, 'latin1').matchAll(/([0-9a-f]{40}) (\w+)\n/g)) {
      if (rules.has(rule)) this.hashes.add(hash);
    }
  }

  has(hash: string): boolean {
    return this.hashes.has(hash);
  }

  add(hash: string, rule: string): void {
    if (this.hashes.has(hash) || this.bytes >= MAX_FILE_BYTES) return;
    const line = `${hash} ${rule}\n`;
    this.hashes.add(hash);
    this.bytes += line.length;
    if (!this.data || !this.path) return;
    try {
      mkdirSync(this.data, { recursive: true, mode: 0o700 });
      appendFileSync(this.path, line);
    } catch {
      // As on a full disk. The torrent is blocked all the same, and the next run fetches it once more.
    }
  }
}
