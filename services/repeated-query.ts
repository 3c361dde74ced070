import { WeirError } from '../base/errors.js';
import type { Outlet } from '../engine/source.js';
import type { Stage } from '../engine/stage.js';
import type { Row } from '../events/index.js';
import { QueryError } from '../store/connection/connection.js';
import { Given } from './given.js';
import { rounds, type Schedule } from './schedule.js';

/** Each key takes about 100 bytes of memory and 15 of the saved position, and twice this many are remembered. */
export const MAX_KEYS = 1_000_000;

/** The time that one round covers, in seconds since 1970. It starts where the last one ended. */
export interface Span {
  since: number;
  until: number;
}

export interface RepeatedQuery<Item> extends Schedule {
  /** What is asked for: with another, it starts afresh. Without one, nothing is kept from run to run. */
  subject: unknown;
  /** What the items are, for the log. */
  noun: string;
  /** Whether the first round gives what it finds, or only remembers it. */
  existing: boolean;
  /** Whether the next run needs the time of the last round. Saving that writes all keys again. */
  needsTime?: boolean;
  /** How far a span ends before its round, in milliseconds. */
  lag?: number;
  /** `total` counts the items of all parts. */
  read(span: Span): AsyncIterable<{ items: Item[]; total: number }>;
  /** With it, each item is given once. */
  keyOf?: ((item: Item) => string) | undefined;
  /** Each with the key of its item. */
  rowsOf(items: Item[]): Row[] | Promise<Row[]>;
}

/** Of the last round whose rows were all committed. */
interface Mark {
  /** Milliseconds since 1970. */
  at?: number;
  until?: number;
}

/** The work of a source that asks the store once or on a schedule, and gives what is new. */
export async function repeatQuery<Item>(query: RepeatedQuery<Item>, outlet: Outlet<Row>, stage: Stage): Promise<void> {
  const { clock } = stage.run;
  const given = query.subject === undefined ? undefined : await Given.open<Mark>(stage, query.subject);
  // The saved mark lags until a round is committed.
  let last = given?.mark;
  let problem: string | undefined;
  stage.alerts.set('query', () => (problem ? { problem, remedy: 'It is asked again in the next round.' } : undefined));
  let hasWorked = false;
  for await (const at of rounds(query, clock, outlet.signal, last?.at)) {
    const until = Math.max(last?.until ?? 0, Math.floor((at - (query.lag ?? 0)) / 1000));
    const isPassedOver = last === undefined && !query.existing;
    const span = { since: last?.until ?? (isPassedOver ? until : 0), until };
    try {
      await (isPassedOver ? passOver(query, span, given, stage) : giveNew(query, span, given, outlet, stage));
    } catch (error) {
      if (!(error instanceof QueryError)) throw error;
      // A query that has not worked yet is most likely a mistake. Later, the store may just lack memory.
      if (!hasWorked) throw new WeirError(`${stage.id}: ${error.message}`);
      stage.warn((problem = error.message));
      continue;
    }
    if (outlet.signal.aborted) break;
    const isSaved = last === undefined || query.needsTime;
    const mark = (last = { at, until });
    [hasWorked, problem] = [true, undefined];
    // Those that have left the result are remembered too, since they may come back.
    given?.keepLast(2 * MAX_KEYS);
    if (given && isSaved) await outlet.deliver([], () => given.commit([], mark));
  }
  await outlet.settled();
}

async function passOver<Item>(
  query: RepeatedQuery<Item>,
  span: Span,
  given: Given<Mark> | undefined,
  stage: Stage,
): Promise<void> {
  const { keyOf } = query;
  if (!keyOf || !given) return;
  let count = 0;
  for await (const { items, total } of query.read(span)) {
    refuseTooMany((count = total), stage);
    given.commit(items.map(keyOf));
  }
  stage.info(`${count} ${query.noun} match already; only new ones are given`);
}

async function giveNew<Item>(
  query: RepeatedQuery<Item>,
  span: Span,
  given: Given<Mark> | undefined,
  outlet: Outlet<Row>,
  stage: Stage,
): Promise<void> {
  const { keyOf } = query;
  for await (const { items, total } of query.read(span)) {
    if (outlet.signal.aborted) return;
    if (!keyOf || !given) {
      await outlet.deliver(await query.rowsOf(items));
      continue;
    }
    refuseTooMany(total, stage);
    const fresh = items.filter((item) => !given.has(keyOf(item)));
    const rows = new Map((await query.rowsOf(fresh)).toReversed().map((row) => [row.key, row]));
    for (const key of items.map(keyOf)) {
      if (outlet.signal.aborted) return;
      if (!given.meet(key)) continue;
      // One by one, so that a stop in the middle repeats none of those that were sent.
      const row = rows.get(key);
      await outlet.deliver(row ? [row] : [], () => given.commit([key]));
    }
  }
}

function refuseTooMany(total: number, { id }: Stage): void {
  if (total <= MAX_KEYS) return;
  const most = MAX_KEYS.toLocaleString('en');
  throw new WeirError(`${id}: over ${most} rows match, and no more can be told from those given before; ask for fewer`);
}
