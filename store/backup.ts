import { existsSync } from 'node:fs';
import { cp, mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { causeOf, UsageError, WeirError } from '../base/errors.js';
import { selectRows, type Connection } from './connection.js';
import { connectEmbedded } from './embedded/shared-connection.js';
import { LATEST_VERSION, migrate, refuseNewer } from './migrate.js';
import { recount } from './totals.js';

/** Written last. It holds the store's format. */
const MARKER = 'weir-backup';
/** The store itself, and what only a running process needs. All else in a data folder is saved state. */
const NOT_STATE = new Set(['store', 'store-version', 'locks', 'results', 'weir.sock']);
/**
 * ClickHouse takes each table at a moment of its own. A row in one of these says that its companions in the others
 * are stored, so they are taken first.
 */
const LEADING_TABLES = [['_torrents', '_sightings', '_readings'], ['_users']];
/** What each of a backup's folders holds, in the order of taking. */
const PARTS = [
  ...LEADING_TABLES.map((tables) => tables.map((table) => `TABLE weir.${table}`).join(', ')),
  `DATABASE weir EXCEPT TABLES ${LEADING_TABLES.flat().join(', ')}`,
].map((tables, index) => ({ tables, folder: `tables-${index + 1}` }));

/** Copies a data folder to a new folder. Pipelines may run meanwhile. */
export async function backUp(data: string, destination: string, signal: AbortSignal): Promise<void> {
  const target = resolve(destination);
  if (!existsSync(join(data, 'store'))) throw new WeirError(`there is no store in ${data}`);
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
    await rename(draft, target);
  } catch (error) {
    await connection.close();
    await rm(draft, { recursive: true, force: true }).catch(() => undefined);
    throw new WeirError(`no backup was made in ${destination}: ${causeOf(error)}`);
  }
  await connection.close();
}

/** Fills a new or empty data folder from a backup. */
export async function restore(backup: string, data: string, signal: AbortSignal): Promise<void> {
  const version = await readFile(join(backup, MARKER), 'utf8').catch(() => {
    throw new WeirError(`${backup} is not a finished backup: it has no readable file "${MARKER}"`);
  });
  refuseNewer(Number(version), backup);
  if (existsSync(data) && (await readdir(data)).length > 0) {
    throw new WeirError(`${data} is not empty; move it aside, or name a new folder with --data`);
  }
  const connection = connectEmbedded(data);
  try {
    await mkdir(data, { recursive: true, mode: 0o700 });
    for (const { folder } of PARTS) {
      await withFolder(connection, 'RESTORE ALL FROM', resolve(backup, folder), signal);
    }
    await migrate(connection, data);
    // Restored parts get new block numbers, so those no longer tell which days were left uncounted.
    const sql = 'SELECT DISTINCT toUInt16(toDate(time)) AS day FROM _sightings';
    await recount(connection, new Set((await selectRows<{ day: number }>(connection, { sql })).map(({ day }) => day)));
    if (existsSync(join(backup, 'state'))) await cp(join(backup, 'state'), data, { recursive: true });
  } catch (error) {
    await connection.close();
    // Half a store would pass for a whole one.
    for (const name of await readdir(data).catch(() => []))
      await rm(join(data, name), { recursive: true, force: true });
    throw new WeirError(`nothing was restored from ${backup}: ${causeOf(error)}`);
  }
  await connection.close();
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
