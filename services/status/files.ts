import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { hasEnded, type RunStatus } from './run-status.js';

const FOLDER = 'runs';
/** A run writes every second. */
const SILENT_AFTER_MS = 5000;
const KEPT_MS = 7 * 86_400_000;
const MOST_KEPT = 50;

/** Where a run leaves its status for `weir serve`. It is not synced: after a power cut it says nothing true anyway. */
export class StatusFile {
  private readonly path: string;
  private hasTidied = false;

  constructor(
    private readonly data: string,
    private readonly name: string,
  ) {
    // Two imports may run at once under one name.
    this.path = join(data, FOLDER, `${name}.${randomUUID()}.json`);
  }

  /** Never fails, and makes no data folder: a run may have none, and a full disk must not end it here. */
  async write(status: RunStatus): Promise<void> {
    try {
      if (!this.hasTidied) await this.tidy();
      await writeFile(`${this.path}.draft`, JSON.stringify(status), { mode: 0o600 });
      await rename(`${this.path}.draft`, this.path);
    } catch {
      this.hasTidied = false;
    }
  }

  /** Clears away this run's predecessors, and the oldest of the others. */
  private async tidy(): Promise<void> {
    await mkdir(join(this.data, FOLDER), { mode: 0o700 }).catch(() => undefined);
    const past = (await readFiles(this.data)).filter(({ status }) => hasEnded(status) || status.state === 'silent');
    for (const [index, { path, status }] of past.entries()) {
      if (status.name !== this.name && index < MOST_KEPT && Date.now() - status.updated < KEPT_MS) continue;
      for (const file of [path, `${path}.draft`]) await rm(file, { force: true });
    }
    this.hasTidied = true;
  }
}

/** The latest run of each name in a data folder: first those that go on, oldest first, and then the last to end. */
export async function readStatuses(data: string): Promise<RunStatus[]> {
  const statuses = (await readFiles(data)).map(({ status }) => status);
  const isLive = ({ state }: RunStatus): boolean => state === 'running' || state === 'stopping';
  const ordered = [
    ...statuses.filter(isLive).sort((a, b) => a.started - b.started),
    ...statuses.filter((status) => !isLive(status)),
  ];
  return ordered.filter((status, index) => ordered.findIndex(({ name }) => name === status.name) === index);
}

/** Most recently written first. One that is damaged, or has just been removed, is left out. */
async function readFiles(data: string): Promise<{ path: string; status: RunStatus }[]> {
  const names = await readdir(join(data, FOLDER)).catch(() => []);
  const found: { path: string; status: RunStatus }[] = [];
  for (const path of names.filter((name) => name.endsWith('.json')).map((name) => join(data, FOLDER, name))) {
    const status = await readFile(path, 'utf8')
      .then((text) => JSON.parse(text) as RunStatus | null)
      .catch(() => null);
    if (!Array.isArray(status?.stages)) continue;
    const isSilent = !hasEnded(status) && Date.now() - status.updated > SILENT_AFTER_MS;
    found.push({ path, status: isSilent ? { ...status, state: 'silent' } : status });
  }
  return found.sort((a, b) => b.status.updated - a.status.updated);
}
