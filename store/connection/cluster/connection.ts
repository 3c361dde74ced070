import { buffer } from 'node:stream/consumers';
import { UnavailableError, WeirError } from '../../../base/errors.js';
import {
  QueryError,
  quoteName,
  selectRows,
  type Connection,
  type InsertFormat,
  type Query,
  type Statement,
} from '../connection.js';
import { NoStoreError } from '../presence.js';
import type { ServerAddress } from '../server/address.js';
import { isOutage } from '../server/failures.js';
import { distributedName, frontOf } from './front.js';
import type { ClusterOptions, Member } from './member.js';
import { allEnded, isReady, Members } from './members.js';
import {
  fillsNewTable,
  hasSubquery,
  movedTo,
  readingFrom,
  routeOf,
  unquoted,
  withGlobalSubqueries,
  withTarget,
} from './sql-names.js';

/** Finds the servers, and creates or upgrades their tables. Some may be away, unless the store is new. */
export async function connectCluster(
  addresses: readonly [ServerAddress, ...ServerAddress[]],
  options: ClusterOptions & { mustExist: boolean; place: string },
): Promise<ClusterConnection> {
  const members = new Members(addresses, options);
  const connection = new ClusterConnection(members, addresses[0].database);
  try {
    await members.survey();
    if (members.isFounded) return connection;
    const away = members.all.filter(({ state }) => state === 'away');
    if (away.length === members.all.length) {
      const outage = members.outage('no server of the cluster answers');
      throw away.some(({ wasReached }) => wasReached) ? outage : new WeirError(outage.message);
    }
    if (options.mustExist && away.length === 0) throw new NoStoreError(options.place, '--clickhouse');
    await members.createTables();
    await options.schema.found((members.all[0] as Member).front);
    await allEnded(members.all.map((member) => member.prepare()));
    return connection;
  } catch (error) {
    await connection.close();
    throw error;
  }
}

/**
 * Several servers as one. Reads and inserts go through any server's `Distributed` tables, which do all the routing of
 * rows. Other statements are run on each server's own tables.
 */
export class ClusterConnection implements Connection {
  readonly cluster = this;

  constructor(
    readonly members: Members,
    private readonly database: string,
  ) {}

  async *query(query: Query): AsyncIterable<Uint8Array> {
    if (query.guest || routeOf(query.sql) === 'read') yield* this.read(query);
    else yield await this.change(query, (server, sql) => buffer(server.query({ ...query, sql })));
  }

  async execute(statement: Statement): Promise<void> {
    if (routeOf(statement.sql) === 'read') await buffer(this.read({ ...statement, format: 'Null' }));
    else await this.change(statement, (server, sql) => server.execute({ ...statement, sql }));
  }

  insert(table: string, columns: readonly string[], rows: Buffer, format?: InsertFormat): Promise<void> {
    const target = quoteName(distributedName(unquoted(table)));
    return this.throughFront((front) => front.insert(target, columns, rows, format));
  }

  async close(): Promise<void> {
    await Promise.all(this.members.all.map((member) => member.close()));
  }

  /** Changes each server's own tables, and then its front. */
  onEveryServer<Result>(work: (server: Connection) => Promise<Result>): Promise<Result[]> {
    return this.writing((members) =>
      allEnded(members.map((member) => work(member.local).finally(() => member.updateFront()))),
    );
  }

  /** Asks one of the servers that `among` gives, and another if that one is lost. */
  async askOne<Result>(ask: (member: Member) => Promise<Result>, among?: () => readonly Member[]): Promise<Result> {
    const members = await this.members.forReading(among);
    for (let index = 0; ; index++) {
      const member = members[index] as Member;
      try {
        return await ask(member);
      } catch (error) {
        if (!(error instanceof QueryError || error instanceof UnavailableError)) throw error;
        await member.look();
        if (isReady(member) && !isOutage(error)) throw error;
        if (index < members.length - 1) continue;
        await this.members.survey();
        const isWhole = this.members.shards.every((replicas) => replicas.some(isReady));
        throw isWhole ? error : this.members.outage('a whole shard is away, so any answer would lack its rows');
      }
    }
  }

  /** A server sends nothing until its result is whole, so another can take over up to the first bytes. */
  private async *read(query: Query): AsyncIterable<Uint8Array> {
    const sql = await this.acrossShards(query);
    const { first, chunks } = await this.askOne(async ({ front }) => {
      const chunks = front.query({ ...query, sql })[Symbol.asyncIterator]();
      return { first: await chunks.next(), chunks };
    });
    try {
      for (let next = first; !next.done; next = await chunks.next()) yield next.value;
    } finally {
      await chunks.return?.();
    }
  }

  private async change<Result>(
    statement: Statement,
    run: (server: Connection, sql: string) => Promise<Result>,
  ): Promise<Result> {
    const { sql, colocated } = statement;
    const front = frontOf(this.database);
    if (routeOf(sql) === 'insert') {
      const routed = withTarget(await this.acrossShards(statement), (table, database = front) =>
        [front, this.database].includes(database) ? quoteName(distributedName(table)) : undefined,
      );
      return this.throughFront((server) => run(server, routed));
    }
    if (fillsNewTable(sql)) {
      throw new QueryError('on a cluster, create the table with "EMPTY AS SELECT", and fill it with "INSERT … SELECT"');
    }
    const local = hasSubquery(sql) && !colocated ? readingFrom(sql, front, await this.tableNames()) : sql;
    return (await this.onEveryServer((server) => run(server, local)))[0] as Result;
  }

  /** A table that is named with the store's database would be one shard's part of it. */
  private async acrossShards({ sql, colocated }: Statement): Promise<string> {
    const isQualified = new RegExp(`\\b${this.database}[\`"]?\\.`).test(sql);
    const whole = isQualified ? movedTo(sql, this.database, frontOf(this.database), await this.tableNames()) : sql;
    return colocated ? whole : withGlobalSubqueries(whole);
  }

  private async tableNames(): Promise<Set<string>> {
    return new Set((await selectRows<{ name: string }>(this, { sql: 'SHOW TABLES' })).map(({ name }) => name));
  }

  private throughFront<Result>(write: (front: Connection) => Promise<Result>): Promise<Result> {
    return this.writing((members) => write((members[Math.floor(Math.random() * members.length)] as Member).front));
  }

  /** A lost server makes a write fail in many ways, and none of them is the fault of its rows. */
  private async writing<Result>(write: (members: readonly Member[]) => Promise<Result>): Promise<Result> {
    const members = await this.members.forWriting();
    try {
      return await write(members);
    } catch (error) {
      if (!(error instanceof QueryError || error instanceof UnavailableError)) throw error;
      await this.members.survey();
      await this.members.forWriting();
      throw error;
    }
  }
}
