// Without Keeper, nothing but an insert carries rows to a replica. This finds those that one lacks, and brings them.

import { inQuerySizes, quoteName, selectRows, type Connection } from '../connection/connection.js';
import { TABLES } from '../schema/tables.js';
import { currentRows, inPartition, keyText, partitionsOf, piecesOf, transferRows, type StoredShape } from './pieces.js';

/** A table on one server. */
export interface Replica {
  server: Connection;
  shape: StoredShape;
}

/** Rows of one piece that a replica lacks, or has in an older state. */
export interface Gap {
  replica: Replica;
  rows: number;
  fill: () => Promise<void>;
}

interface Summary {
  rows: number;
  digest: string;
}

/** Rows this near to their expiry are not compared, since each server removes them in its own time. */
const EXPIRY_MARGIN_SECONDS = 3600;

/**
 * The gaps among the replicas of one table. The fullest replica first gets what only others have, and then they get
 * what it has. So if each gap is filled before the next is asked for, all end up with the same rows.
 */
export async function* gapsAmong(
  replicas: readonly Replica[],
  signal: AbortSignal,
  pieceBytes?: number,
): AsyncIterable<Gap> {
  const partitions = await Promise.all(replicas.map(({ server, shape }) => partitionsOf(server, shape.name)));
  const isLive = liveRows(replicas[0]?.shape.name);
  for (const partition of new Set(partitions.flat())) {
    const whole = await summaries(replicas, `${inPartition(partition)} AND ${isLive}`, signal);
    if (agree(whole)) continue;
    const [fullest, ...others] = await fullestFirst(replicas, whole, partition);
    if (!fullest) continue;
    for await (const piece of piecesOf(fullest.server, fullest.shape, { partition }, pieceBytes)) {
      const condition = `${piece.condition} AND ${isLive}`;
      if (agree(await summaries(replicas, condition, signal))) continue;
      for (const other of others) yield* gapIn(fullest, other, condition, !hasOwnOrder(other.shape), signal);
      for (const other of others) yield* gapIn(other, fullest, condition, addsUp(other.shape), signal);
    }
  }
}

/** Whether the engine can tell the better of two rows with one key. Otherwise the last to come wins, even a stale one. */
const hasOwnOrder = ({ engine }: StoredShape): boolean =>
  /^(ReplacingMergeTree\(\w|Aggregating|MergeTree)/.test(engine);
/** A user's table may be one in which a second row for a key is added to the first. */
const addsUp = ({ engine }: StoredShape): boolean => /Summing|Collapsing/.test(engine);

async function* gapIn(
  replica: Replica,
  source: Replica,
  condition: string,
  isByKey: boolean,
  signal: AbortSignal,
): AsyncIterable<Gap> {
  const identity = isByKey ? `cityHash64(${keyText(source.shape)})` : digestOf(source.shape);
  const rowsOf = async ({ server, shape }: Replica): Promise<string[]> => {
    const sql = `SELECT toString(${identity}) AS _row FROM ${currentRows(shape)} WHERE ${condition}`;
    return (await selectRows<{ _row: string }>(server, { sql, signal })).map(({ _row }) => _row);
  };
  const offered = await rowsOf(source);
  const present = new Set(await rowsOf(replica));
  let lacking = offered.filter((row) => !present.has(row));
  if (lacking.length === 0) return;
  // Asked again, since a running pipeline's insert reaches the replicas at different moments.
  const [stillOffered, arrived] = [new Set(await rowsOf(source)), new Set(await rowsOf(replica))];
  lacking = lacking.filter((row) => stillOffered.has(row) && !arrived.has(row));
  const transfer = { from: source.server, to: replica.server, shape: source.shape, target: replica.shape.name, signal };
  const fill = async (): Promise<void> => {
    if (arrived.size === 0) return transferRows(transfer, condition);
    await inQuerySizes([...new Set(lacking)], (some) =>
      transferRows(transfer, `${condition} AND ${identity} IN (${some.join()})`).then(() => []),
    );
  };
  if (lacking.length > 0) yield { replica, rows: lacking.length, fill };
}

/** Of a row, whatever merges it has been through. They leave a set in any order. */
function digestOf({ columns }: StoredShape): string {
  const values = columns
    .filter(({ isInserted }) => isInserted)
    .map(({ name, type }) => (type.includes('groupUniq') ? `arraySort(${quoteName(name)})` : quoteName(name)));
  return `cityHash64(toString(tuple(${values.join(', ')})))`;
}

function summaries(replicas: readonly Replica[], condition: string, signal: AbortSignal): Promise<Summary[]> {
  return Promise.all(
    replicas.map(async ({ server, shape }) => {
      const sql = `SELECT CAST((count(), toString(sum(${digestOf(shape)}))) AS Tuple(rows UInt64, digest String)) AS _summary
                   FROM ${currentRows(shape)} WHERE ${condition}`;
      // As a person's query it has no time limit.
      const [row] = await selectRows<{ _summary: Summary }>(server, { sql, interactive: true, signal });
      return row?._summary ?? { rows: 0, digest: '0' };
    }),
  );
}

const agree = (summaries: readonly Summary[]): boolean => new Set(summaries.map(({ digest }) => digest)).size === 1;

/** Of two with as many rows, the one that has had more inserts is the later. A part's name counts them. */
async function fullestFirst(replicas: readonly Replica[], whole: Summary[], partition: string): Promise<Replica[]> {
  const ranked = await Promise.all(
    replicas.map(async (replica, index) => {
      const sql = `SELECT max(toUInt64(splitByChar('_', _part)[3])) AS inserts
                   FROM ${quoteName(replica.shape.name)} WHERE ${inPartition(partition)}`;
      const [{ inserts } = { inserts: 0 }] = await selectRows<{ inserts: number }>(replica.server, { sql });
      return { replica, rows: whole[index]?.rows ?? 0, inserts };
    }),
  );
  return ranked.sort((a, b) => b.rows - a.rows || b.inserts - a.inserts).map(({ replica }) => replica);
}

function liveRows(table: string | undefined): string {
  const [expiry, only = '1'] = TABLES.find(({ name }) => name === table)?.ttl?.split(' WHERE ') ?? [];
  return expiry ? `NOT (${only} AND ${expiry} < ${Math.floor(Date.now() / 1000) + EXPIRY_MARGIN_SECONDS})` : '1';
}
