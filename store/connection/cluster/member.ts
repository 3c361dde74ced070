import { UnavailableError, WeirError } from '../../../base/errors.js';
import type { Log } from '../../../base/log.js';
import { bind, quoteName, type Connection, type Statement } from '../connection.js';
import type { ServerAddress } from '../server/address.js';
import { ServerConnection } from '../server/connection.js';
import { describeDatabase, MARKS } from '../server/database.js';
import { Greeter } from '../server/greeter.js';
import type { Settings } from '../server/http.js';
import { ServerIdentity } from '../server/identity.js';
import { replicatedDatabase } from '../server/replication.js';
import { frontOf, updateFront, type Sharding } from './front.js';
import { readLayout, type Layout } from './layout.js';

/** What a cluster needs to know of the store's tables. */
export interface ClusterSchema extends Sharding {
  /** Creates or upgrades the tables of one server. */
  migrate(server: Connection, place: string): Promise<void>;
  /** Writes what a new store starts with, once for all servers. */
  found(cluster: Connection): Promise<unknown>;
}

export interface ClusterOptions {
  name: string;
  schema: ClusterSchema;
  log: Log;
}

/** `joining` and `member` are a server's marks. A member is `ready` once it has had its migrations. */
type State = 'away' | 'empty' | 'joining' | 'member' | 'ready';

/** One server of a cluster or, with Keeper, one address of a shard. */
export class Member {
  state: State = 'away';
  /** Known once it has answered. */
  layout: Layout | undefined;
  /** Its own shard. */
  readonly local: Connection;
  /** The whole cluster, through this server. */
  readonly front: Connection;
  private readonly greeter: Greeter;
  private readonly identity: ServerIdentity;
  private absence: string;
  private looking: Promise<void> | undefined;

  constructor(
    readonly address: ServerAddress,
    private readonly options: ClusterOptions,
    frontSettings: (statement: Statement) => Settings,
  ) {
    const { log } = options;
    this.greeter = new Greeter(address, log);
    this.identity = new ServerIdentity(this.greeter, log);
    this.local = new ServerConnection(address, this.identity, log);
    const front = { ...address, database: frontOf(address.database) };
    this.front = new ServerConnection(front, this.identity, log, frontSettings);
    this.absence = `ClickHouse at ${address.origin} doesn't answer`;
  }

  get wasReached(): boolean {
    return this.greeter.wasReached;
  }

  /** Why it is not ready. */
  get problem(): string {
    const { origin } = this.address;
    if (this.state === 'away') return this.absence;
    if (this.state !== 'empty') return `${origin} is being upgraded`;
    return `${origin} lacks the rows of shard ${this.layout?.shard}, and "weir doctor --repair" fills it`;
  }

  /** Finds out its state. */
  look(): Promise<void> {
    return (this.looking ??= this.unlessAway(() => this.readState()).finally(() => (this.looking = undefined)));
  }

  /** Makes it a part of a new store, without tables yet. */
  async join(): Promise<void> {
    await this.createDatabases();
    await this.mark('joining');
  }

  async createDatabases(): Promise<void> {
    for (const database of [this.address.database, frontOf(this.address.database)]) {
      // Asked first, because a user may have rights to a database but not the right to create it.
      if ((await this.greeter.ask({ sql: `EXISTS DATABASE ${quoteName(database)}` })) === '1') continue;
      const sql = this.layout?.usesKeeper
        ? replicatedDatabase(database, this.options.name)
        : `CREATE DATABASE IF NOT EXISTS ${quoteName(database)}`;
      await this.greeter.ask({ sql });
    }
    await this.checkEngine();
  }

  /** Gives it the migrations that it has missed. */
  async migrate(): Promise<void> {
    const { origin, database } = this.address;
    await this.options.schema.migrate(this.local, `${origin}/${database}`);
    await this.updateFront();
  }

  /** Makes a server that has its rows ready. */
  async prepare(): Promise<void> {
    await this.unlessAway(async () => {
      await this.checkEngine();
      await this.migrate();
      if (this.state !== 'member') await this.mark('member');
      this.state = 'ready';
    });
  }

  updateFront(): Promise<void> {
    return updateFront(this.local, this.address.database, this.options.name, this.options.schema);
  }

  async close(): Promise<void> {
    this.greeter.close();
    await Promise.all([this.local.close(), this.front.close()]);
  }

  private async readState(): Promise<void> {
    const { origin, database } = this.address;
    if (this.state === 'away') {
      await this.greeter.greet();
      this.layout = await readLayout(this.greeter, this.options.name);
    }
    const { place, isMember, hasStore } = await describeDatabase(this.greeter);
    if (place ? place !== this.layout?.place : hasStore) {
      throw new WeirError(
        `${origin}/${database} holds ${place || 'a store of its own'}, so it can't be ${this.layout?.place}. ` +
          'Name a new database for the cluster, and move the rows with "weir copy"',
      );
    }
    if (!isMember) this.state = place ? 'joining' : 'empty';
    else if (this.state !== 'ready') this.state = 'member';
  }

  /** With the wrong engine, a row would reach only one replica, or each of them twice. */
  private async checkEngine(): Promise<void> {
    await this.identity.checkIfDue();
    const { shard = 0, replicas = [], usesKeeper = false } = this.layout ?? {};
    if (replicas[shard - 1] === 1 || usesKeeper === Boolean(this.identity.replication)) return;
    const { origin, database } = this.address;
    throw new WeirError(
      `the cluster "${this.options.name}" has internal_replication ${usesKeeper ? 'on' : 'off'}, so the database ` +
        `"${database}" at ${origin} must ${usesKeeper ? '' : 'not '}have the Replicated engine. Name a new one, and Weir creates it`,
    );
  }

  private mark(mark: keyof typeof MARKS): Promise<void> {
    const comment = bind({ sql: '{place:String}', params: { place: this.layout?.place ?? '' } });
    return this.local.execute({ sql: `CREATE VIEW IF NOT EXISTS ${MARKS[mark]} COMMENT ${comment} AS SELECT 1` });
  }

  private async unlessAway(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      this.state = 'away';
      this.absence = (error as Error).message;
      if (!(error instanceof UnavailableError)) throw error;
    }
  }
}
