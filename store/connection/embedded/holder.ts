import { existsSync, readFileSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { causeOf, WeirError } from '../../../base/errors.js';
import { syncTree, writeWhole } from '../../../base/files.js';
import { takeLock } from '../../../base/lock.js';
import { LATEST_VERSION, refuseNewer } from '../../schema/migrate.js';
import { openEngine, type Engine } from './engine.js';
import { refuseForeignFolder } from '../../../base/ownership.js';
import { serveSocket, SOCKET } from './socket.js';
import { SPOOL_FOLDER } from './spool.js';

export interface Holder {
  engine: Engine;
  release(): Promise<void>;
}

/** It outlasts a holder that didn't close in good order. */
const PID_FILE = join('locks', 'holder');

/** Becomes the one process that has the embedded store open, unless another is. */
export async function tryToHold(data: string): Promise<Holder | undefined> {
  const unlock = lockStore(data);
  if (!unlock) return undefined;
  const undo: (() => void | Promise<void>)[] = [unlock];
  const release = async (): Promise<void> => {
    for (const step of undo.splice(0).reverse()) await step();
  };
  try {
    refuseForeignFolder(data);
    await prepareFolder(data);
    const engine = await openEngine(join(data, 'store'));
    undo.push(async () => {
      if (await engine.close()) await rm(join(data, PID_FILE), { force: true });
    });
    undo.push(await serveSocket(data, engine));
    return { engine, release };
  } catch (error) {
    await release();
    throw error instanceof WeirError ? error : new WeirError(`can't open the store in ${data}: ${causeOf(error)}`);
  }
}

/** The process that holds the store. */
export function holderPid(data: string): number | undefined {
  const path = join(data, PID_FILE);
  return (existsSync(path) && Number(readFileSync(path, 'utf8'))) || undefined;
}

function lockStore(data: string): (() => void) | undefined {
  const path = join(data, 'locks', 'store');
  // Root may ask the owner's running process, but must not leave a lock file of its own.
  if (!existsSync(path)) refuseForeignFolder(data);
  return takeLock(path);
}

async function prepareFolder(data: string): Promise<void> {
  await claimVersion(data);
  // A killed holder's last merges may be unsynced, and opening deletes their sources.
  const wasKilled = [PID_FILE, SOCKET].some((name) => existsSync(join(data, name)));
  if (wasKilled && existsSync(join(data, 'store'))) await syncTree(join(data, 'store'));
  // Reading needs neither, so a full disk may refuse them. The spool is made here so that it is the owner's.
  await Promise.allSettled([
    writeFile(join(data, PID_FILE), String(process.pid)),
    mkdir(join(data, SPOOL_FOLDER), { recursive: true, mode: 0o700 }),
  ]);
}

/** The version also stands in a plain file: merely opening a newer store would let ClickHouse rewrite its parts. */
async function claimVersion(data: string): Promise<void> {
  const path = join(data, 'store-version');
  const version = (existsSync(path) && Number(readFileSync(path, 'utf8'))) || 0;
  refuseNewer(version, data);
  if (version !== LATEST_VERSION) await writeWhole(path, `${LATEST_VERSION}\n`);
}
