import { WeirError } from '../../base/errors.js';
import { bind, selectNumber, selectRows, type Connection } from '../connection/connection.js';
import { mirrorOwnTables, storedName, storedTables } from '../schema/own-tables.js';
import { announces, announceSlots } from '../schema/sighting-tables.js';
import { tablesThatHold } from '../schema/tables.js';
import { torrents } from '../schema/torrent-tables.js';
import { writerId } from '../sightings/origins.js';
import { settleOthers, Settler } from '../sightings/settle.js';
import { allHashes } from '../torrents/hash-pages.js';
import { removePurged } from '../torrents/purge.js';
import { withoutPurged } from '../torrents/purged.js';
import { storedCopies, withFiles } from '../torrents/stored.js';
import { storeTorrents } from '../torrents/write.js';
import { CopyProgress } from './copy-progress.js';
import { currentRows, partitionsOf, piecesOf, storedShapes, transferRows } from './pieces.js';
import type { Bound, StoredShape } from './pieces.js';

interface Copy {
  from: Connection;
  to: Connection;
  signal: AbortSignal;
  settler: Settler;
  progress: CopyProgress;
  pieceBytes: number | undefined;
}

/**
 * Adds every row of one store to another, a piece at a time. Each table takes a row twice without harm, so several
 * stores can be merged into one. A copy that was cut short goes on behind its last piece.
 */
export async function copyStore(
  from: Connection,
  to: Connection,
  signal: AbortSignal,
  onTable: (name: string, rows: number) => void,
  pieceBytes?: number,
): Promise<void> {
  const progress = await CopyProgress.open(to, await writerId(from, ''));
  const copy = { from, to, signal, settler: new Settler(to), progress, pieceBytes };
  await settleOthers(from, 'all');
  await settleOthers(to, 'all');
  await mirrorOwnTables(from, to);
  const shapes = new Map((await storedShapes(from)).map((shape) => [shape.name, shape]));
  const copyTable = async (name: string, condition: string, isRestamped: boolean): Promise<void> => {
    const shape = shapes.get(name);
    if (!shape) throw new WeirError(`the store to copy lacks its table ${name}. Run "weir doctor" on it`);
    onTable(name, await copyRows(copy, shape, condition, isRestamped));
  };
  for (const table of tablesThatHold('raw', 'activity', 'other')) {
    if (table === announceSlots) continue;
    await copyTable(table.name, table === announces ? await withoutRawRows(from) : '1', 'written' in table.columns);
  }
  for (const { name } of await storedTables(from)) await copyTable(storedName(name), '1', false);
  onTable(torrents.name, await copyTorrents(copy));
  await removePurged(to);
  await copy.settler.finish();
  await progress.finish();
}

/** Where a day still has raw rows, the other store counts them itself, since it may have some of them already. */
async function withoutRawRows(from: Connection): Promise<string> {
  const sql = 'SELECT DISTINCT origin, toDate(time) AS day FROM _announce_slots';
  const raw = await selectRows<{ origin: string; day: string }>(from, { sql });
  if (raw.length === 0) return '1';
  return bind({
    sql: '(origin, day) NOT IN arrayZip({origins:Array(String)}, {days:Array(Date)})',
    params: { origins: raw.map(({ origin }) => origin), days: raw.map(({ day }) => day) },
  });
}

/** Copies the current row of each key. `written` becomes the time of the copy, so rows that `to` had stay. */
async function copyRows(copy: Copy, shape: StoredShape, condition: string, isRestamped: boolean): Promise<number> {
  const { from, to, signal, settler, progress, pieceBytes } = copy;
  const partitions = await partitionsOf(from, shape.name);
  if (partitions.length === 0) return 0;
  const state = await stateOf(
    copy,
    isRestamped ? `max(written) FROM ${shape.name}` : `count() FROM ${currentRows(shape)}`,
  );
  const reached = await progress.of<Bound>(shape.name, state);
  const { place } = reached;
  const starts = partitions.flatMap((partition): Bound[] => {
    if (!place || partition > place.partition) return [{ partition }];
    return partition === place.partition && place.key ? [place] : [];
  });
  let { rows } = reached;
  for (const start of starts) {
    for await (const piece of piecesOf(from, shape, start, pieceBytes)) {
      const chosen = `${piece.condition} AND ${condition}`;
      await settler.track((written) => {
        const replaced: Record<string, string> = isRestamped ? { written: `toUInt64(${written})` } : {};
        return transferRows({ from, to, shape, replaced, signal }, chosen);
      });
      rows += await selectNumber(from, { sql: `SELECT count() FROM ${currentRows(shape)} WHERE ${chosen}`, signal });
      await progress.note(shape.name, state, { place: piece.end, rows });
    }
  }
  return rows;
}

/** They are stored as any others are, so that the better copy wins and purged ones stay out. */
async function copyTorrents(copy: Copy): Promise<number> {
  const { from, to, signal, settler, progress } = copy;
  const state = await stateOf(copy, 'max(written) FROM _torrents');
  const reached = await progress.of<number>(torrents.name, state);
  let { rows } = reached;
  for await (const hashes of allHashes(from, signal, `hash_prefix > ${reached.place ?? -1}`)) {
    const copies = await withoutPurged(to, [...(await storedCopies(from, hashes)).values()]);
    for await (const batch of withFiles(from, copies))
      await settler.track((written) => storeTorrents(to, batch, written));
    rows += copies.length;
    await progress.note(torrents.name, state, { place: parseInt(hashes.at(-1)?.slice(0, 8) ?? '', 16), rows });
  }
  return rows;
}

/** It reads a whole column, so it may take longer than a pipeline's statement is given. */
async function stateOf({ from, signal }: Copy, summary: string): Promise<string> {
  return String(await selectNumber(from, { sql: `SELECT ${summary}`, interactive: true, signal }));
}
