import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { takeLock } from '../../base/lock.js';
import { LATEST_VERSION, refuseNewer } from '../migrate.js';
import { openEngine } from './engine.js';
import type { Performer } from './request.js';
import { serveSocket } from './socket.js';

export interface Holder {
  engine: Performer;
  release(): Promise<void>;
}

/** Becomes the one process that has the embedded store open, unless another is. */
export async function tryToHold(data: string): Promise<Holder | undefined> {
  const unlock = takeLock(join(data, 'locks', 'store'));
  if (!unlock) return undefined;
  const undo: (() => void | Promise<void>)[] = [unlock];
  const release = async (): Promise<void> => {
    for (const step of undo.splice(0).reverse()) await step();
  };
  try {
    claimVersion(data);
    const engine = await openEngine(join(data, 'store'));
    undo.push(() => engine.close());
    undo.push(await serveSocket(data, engine));
    return { engine, release };
  } catch (error) {
    await release();
    throw error;
  }
}

/** The version also stands in a plain file: merely opening a newer store would let ClickHouse rewrite its parts. */
function claimVersion(data: string): void {
  const path = join(data, 'store-version');
  const version = existsSync(path) ? Number(readFileSync(path, 'utf8')) : 0;
  refuseNewer(version, data);
  if (version === LATEST_VERSION) return;
  writeFileSync(`${path}.new`, `${LATEST_VERSION}\n`);
  renameSync(`${path}.new`, path);
}
