import { existsSync } from 'node:fs';
import { cp, mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { causeOf, UsageError, WeirError } from '../../base/errors.js';
import { syncFolder, syncTree } from '../../base/files.js';
import { takeLock } from '../../base/lock.js';
import type { Connection } from '../connection/connection.js';
import { connectEmbedded } from '../connection/embedded/shared-connection.js';
import { LATEST_VERSION, migrate, refuseNewer } from '../schema/migrate.js';
import { hasStore, RESTORE_MARKER, unfinishedRestore } from '../connection/presence.js';
import { TABLES } from '../schema/tables.js';
import { settle } from '../sightings/settle.js';

/** Written last. It holds the store's format. */
const MARKER = 'weir-backup';
/** The store itself, and what only a running process needs. All else in a data folder is saved state. */
const NOT_STATE = new Set(['store', 'store-version', 'locks', 'results', 'runs', 'import-scratch', 'weir.sock']);
const ranked = (rank: number): string[] =>
  TABLES.filter(({ commitRank }) => commitRank === rank).map(({ name }) => name);
/** ClickHouse takes each table at a moment of its own, so those whose rows vouch for others' are taken first. */
const LEADING_TABLES = [ranked(1), ranked(2)];
/** What each of a backup's folders holds, in the order of taking. */
const PARTS = [
  ...LEADING_TABLES.map((tables) => tables.map((table) => `TABLE weir.${table}`).join(', ')),
  `DATABASE weir EXCEPT TABLES ${LEADING_TABLES.flat().join(', ')}`,
].map((tables, index) => ({ tables, folder: `tables-${index + 1}` }));

/** Copies a data folder to a new folder. Pipelines may run meanwhile. */
export async function backUp(data: string, destination: string, signal: AbortSignal): Promise<void> {
  const target = resolve(destination);
  if (!hasStore(data)) throw new WeirError(`there is no store in ${data}`);
  if (existsSync(join(data, RESTORE_MARKER))) throw unfinishedRestore(data);
  if (isInside(target, data)) throw new UsageError(`${destination} lies inside the data folder; choose another place`);
  if (existsSync(target)) throw new WeirError(`${destination} exists; a backup goes to a new folder`);
  const draft = join(dirname(target), `${basename(target)}.partial-${process.pid}`);
  const connection = connectEmbedded(data);
  try {
    await mkdir(draft, { recursive: true, mode: 0o700 });
    await migrate(connection, data);
    // State first: nothing in it may claim more than the tables hold.
    for (const name of await readdir(data)) {
      if (!NOT_STATE.has(name)) await cp(join(data, name), join(draft, 'state', name), { recursive: true });
    }
    for (const { tables, folder } of PARTS)
      await withFolder(connection, `BACKUP ${tables} TO`, join(draft, folder), signal);
    await writeFile(join(draft, MARKER), `${LATEST_VERSION}\n`);
    await syncTree(draft);
    await rename(draft, target);
    await syncFolder(dirname(target));
  } catch (error) {
    await connection.close();
    await rm(draft, { recursive: true, force: true }).catch(() => undefined);
    throw new WeirError(`no backup was made in ${destination}: ${causeOf(error)}`);
  }
  await connection.close();
}

/** Fills a data folder from a backup. It must be new, empty, or left by a restore that was cut short. */
export async function restore(backup: string, data: string, signal: AbortSignal): Promise<void> {
  const version = await readFile(join(backup, MARKER), 'utf8').catch(() => {
    throw new WeirError(`${backup} is not a finished backup: it has no readable file "${MARKER}"`);
  });
  refuseNewer(Number(version), backup);
  const marker = join(data, RESTORE_MARKER);
  if (existsSync(data) && !existsSync(marker) && (await readdir(data)).length > 0) {
    throw new WeirError(`${data} is not empty; move it aside, or name a new folder with --data`);
  }
  const unlock = takeLock(marker);
  if (!unlock) throw new WeirError(`another "weir restore" is at work in ${data}`);
  const connection = connectEmbedded(data);
  try {
    await syncFolder(data);
    await clearAllButMarker(data);
    for (const { folder } of PARTS) {
      await withFolder(connection, 'RESTORE ALL FROM', resolve(backup, folder), signal);
    }
    await migrate(connection, data);
    await settle(connection, 0);
    if (existsSync(join(backup, 'state'))) await cp(join(backup, 'state'), data, { recursive: true });
    await connection.close();
    // ClickHouse doesn't sync what it restores.
    await syncTree(data);
  } catch (error) {
    await connection.close();
    await clearAllButMarker(data);
    await rm(marker);
    throw new WeirError(`nothing was restored from ${backup}: ${causeOf(error)}`);
  } finally {
    unlock();
  }
  await rm(marker);
  await syncFolder(data);
}

async function clearAllButMarker(data: string): Promise<void> {
  for (const name of await readdir(data)) {
    if (name !== RESTORE_MARKER) await rm(join(data, name), { recursive: true, force: true });
  }
}

/** As a free statement, it takes no slot from a running pipeline and is never repeated. */
async function withFolder(connection: Connection, statement: string, path: string, signal: AbortSignal): Promise<void> {
  const sql = `${statement} File({path:String})`;
  await buffer(connection.query({ sql, params: { path }, format: 'Null', free: true, signal }));
}

function isInside(path: string, folder: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`);
}
