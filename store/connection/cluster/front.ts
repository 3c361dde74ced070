// Each server holds its shard in the store's database, as a single server holds everything. Beside it stands the
// front: a database with the same names, each of which stands for the whole cluster. Statements run in the front, so
// they needn't know of shards. The front holds no rows, and is made here from whatever the shard's database has.

import { hash } from 'node:crypto';
import { bind, quoteName, selectRows, type Connection } from '../connection.js';
import { movedTo, withGlobalSubqueries } from './sql-names.js';

/** What the front can't see in the tables themselves. */
export interface Sharding {
  /** Without one, rows are spread by the sorting key. */
  shardKeyOf(table: string): string | undefined;
  /** Whether the rows of a view are those that it has on each shard, put together. */
  isColocated(view: string): boolean;
}

/** A table or view. */
interface Entry {
  database: string;
  name: string;
  engine: string;
  comment: string;
  key: string;
  /** Its CREATE statement. */
  statement: string;
  /** A view's query. */
  sql: string;
}

/** `source` is what it is made from, and `create` gets the comment that tells that later. */
interface Wanted {
  name: string;
  source: string;
  create: (comment: string) => string;
}

export const frontOf = (database: string): string => `${database}_all`;
/** The `Distributed` table that takes a table's rows. */
export const distributedName = (table: string): string => (table.startsWith('_') ? table : `_all_${table}`);

const SHARD_VIEW = '_shard_';
/** It is another one in a query that comes from another server. */
const CURRENT = 'currentDatabase()';
const MADE_HERE = 'weir ';
/** A server's own business, and tables that are there only for a moment. */
export const SERVERS_OWN = /^(\.|_tmp_replace_|_cluster_|_filling_|_upgrad)/;
/** The others, such as URL, give the same rows on every server. */
const HOLDS_ROWS = /(MergeTree|Log|^Memory|^MaterializedView)$/;
/** A change takes three. More are needed only while another process changes the tables too. */
const MAX_ROUNDS = 8;

export function listEntries(server: Connection, databases: readonly string[]): Promise<Entry[]> {
  return selectRows(server, {
    sql: `SELECT database, name, engine, comment, sorting_key AS key, create_table_query AS statement, as_select AS sql
          FROM system.tables WHERE database IN {databases:Array(String)} AND NOT is_temporary ORDER BY name`,
    params: { databases },
  });
}

/** Brings one server's front up to date. It only reads if nothing has changed. */
export async function updateFront(
  server: Connection,
  database: string,
  cluster: string,
  sharding: Sharding,
): Promise<void> {
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const entries = await listEntries(server, [database, frontOf(database)]);
    const changes = new Plan(entries, database, cluster, sharding).changes();
    if (changes.length === 0) return;
    for (const sql of changes) await server.execute({ sql });
  }
}

class Plan {
  private readonly front: string;
  private readonly local: Map<string, Entry>;
  private readonly made: Map<string, string>;
  private readonly names: Set<string>;
  private readonly views: Entry[];

  constructor(
    entries: readonly Entry[],
    private readonly database: string,
    private readonly cluster: string,
    private readonly sharding: Sharding,
  ) {
    this.front = frontOf(database);
    const within = (name: string): Entry[] =>
      entries.filter((entry) => entry.database === name && !SERVERS_OWN.test(entry.name));
    this.local = new Map(within(database).map((entry) => [entry.name, entry]));
    this.made = new Map(within(this.front).map(({ name, comment }) => [name, comment]));
    this.names = new Set(this.local.keys());
    this.views = inOrderOfUse(
      within(database).filter(({ engine, name }) => engine === 'View' && !name.startsWith(SHARD_VIEW)),
    );
  }

  /** The first of three steps that has work left. */
  changes(): string[] {
    const fresh = this.views.filter((view) => !view.name.startsWith('_') && this.readsShard(view));
    const shardViews = this.views
      .filter((view) => this.sharding.isColocated(view.name) && (fresh.includes(view) || view.sql.includes(CURRENT)))
      .map(({ name, sql }) => ({ name: SHARD_VIEW + name, sql: sql.replaceAll(CURRENT, text(this.database)) }))
      .filter(({ name, sql }) => this.local.get(name)?.sql !== sql)
      .map(({ name, sql }) => `CREATE OR REPLACE VIEW ${this.here(name)} AS ${sql}`);
    if (shardViews.length > 0) return shardViews;
    return [
      ...this.frontChanges(),
      // Whoever asks a server for a public view must not get one shard's part of it.
      ...fresh.map((view) => `CREATE OR REPLACE VIEW ${this.here(view.name)} AS ${this.wholeQuery(view)}`),
    ];
  }

  private frontChanges(): string[] {
    const tables = [...this.local.values()].filter(({ engine }) => engine !== 'View');
    const wanted = [...tables.flatMap((table) => this.ofTable(table)), ...this.views.flatMap((v) => this.ofView(v))];
    const gone = [...this.made].filter(
      ([name, comment]) => comment.startsWith(MADE_HERE) && !wanted.some((one) => one.name === name),
    );
    return [
      ...gone.map(([name]) => `DROP TABLE IF EXISTS ${this.there(name)}`),
      ...wanted.flatMap(({ name, source, create }) => {
        const comment = MADE_HERE + hash('sha256', source + create('')).slice(0, 16);
        return this.made.get(name) === comment ? [] : create(`COMMENT '${comment}'`);
      }),
    ];
  }

  private ofTable(table: Entry): Wanted[] {
    const { name, engine, key } = table;
    if (!HOLDS_ROWS.test(engine)) return [this.view(name, `SELECT * FROM ${this.here(name)}`, table.statement)];
    const shardKey = this.sharding.shardKeyOf(name) ?? (key && `toString(tuple(${key}))`);
    return this.distributed(name, table, shardKey ? `cityHash64(${shardKey})` : '0');
  }

  private ofView(view: Entry): Wanted[] {
    const part = this.shardViewOf(view);
    return part ? this.distributed(view.name, part) : [this.view(view.name, this.wholeQuery(view), '')];
  }

  /**
   * A public name is a Merge table over the Distributed one. It hands filters, sums and limits on to the shards, but
   * does joins itself, where Distributed would give the unmatched rows of a RIGHT or FULL JOIN once for each shard.
   */
  private distributed(name: string, part: Entry, shardKey?: string): Wanted[] {
    const table = (name: string, engine: string): Wanted => ({
      name,
      source: part.statement,
      create: (comment) =>
        `CREATE OR REPLACE TABLE ${this.there(name)} AS ${this.here(part.name)} ENGINE = ${engine} ${comment}`,
    });
    const inner = distributedName(name);
    const target = [this.cluster, this.database, part.name].map(text);
    const pattern = `^${inner.replace(/[^\w\u0080-\uffff]/g, '\\$&')}$`;
    return [
      table(inner, `Distributed(${[...target, ...(shardKey ? [shardKey] : [])].join(', ')})`),
      ...(inner === name ? [] : [table(name, `Merge(${text(this.front)}, ${text(pattern)})`)]),
    ];
  }

  private view(name: string, sql: string, source: string): Wanted {
    return { name, source, create: (comment) => `CREATE OR REPLACE VIEW ${this.there(name)} ${comment} AS ${sql}` };
  }

  /** A private view can mostly stay as it is on each shard. A public one has moved to another name. */
  private shardViewOf(view: Entry): Entry | undefined {
    if (!this.sharding.isColocated(view.name)) return undefined;
    return this.local.get(SHARD_VIEW + view.name) ?? (view.name.startsWith('_') ? view : undefined);
  }

  /** It states its setting, since other clients read it too. */
  private wholeQuery(view: Entry): string {
    if (this.shardViewOf(view)) return `SELECT * FROM ${this.there(distributedName(view.name))}`;
    if (!this.readsShard(view)) return view.sql;
    return `SELECT * FROM (${withGlobalSubqueries(this.moved(view.sql))}) SETTINGS distributed_product_mode = 'allow'`;
  }

  private readsShard({ sql }: Entry): boolean {
    return this.moved(sql) !== sql;
  }

  private moved(sql: string): string {
    return movedTo(sql, this.database, this.front, this.names);
  }

  private here(name: string): string {
    return `${quoteName(this.database)}.${quoteName(name)}`;
  }

  private there(name: string): string {
    return `${quoteName(this.front)}.${quoteName(name)}`;
  }
}

const text = (value: string): string => bind({ sql: '{value:String}', params: { value } });

/** Each view after those that it reads. */
function inOrderOfUse(views: readonly Entry[]): Entry[] {
  const [begun, ordered] = [new Set<Entry>(), [] as Entry[]];
  const add = (view: Entry): void => {
    if (begun.has(view)) return;
    begun.add(view);
    const reads = ({ database, name }: Entry): boolean =>
      [database, frontOf(database)].some((from) => movedTo(view.sql, from, '', new Set([name])) !== view.sql);
    views.filter((other) => view.sql.includes(other.name) && reads(other)).forEach(add);
    ordered.push(view);
  };
  views.forEach(add);
  return ordered;
}
