import { WeirError } from '../../../base/errors.js';
import type { Log } from '../../../base/log.js';
import type { Greeter } from './greeter.js';
import type { Replication } from './replication.js';

/** A balancer that picks one of two servers at random passes unnoticed once in 128 checks. */
const PROBES = 8;
const INTERVAL_MS = 60_000;

interface Probe {
  server: string;
  /** The database's UUID and engine. Both are empty if it is missing. */
  uuid: string;
  engine: string;
}

/**
 * Notices when one URL leads to several servers that don't replicate each other. Each would hold a share of the rows,
 * and every answer would be wrong. The database's UUID alone doesn't tell, since ON CLUSTER gives all servers the same.
 */
export class ServerIdentity {
  /** Set if the database keeps its own replicas. */
  replication: Replication | undefined;
  private known: string | undefined;
  private due = 0;

  constructor(
    private readonly greeter: Greeter,
    private readonly log: Log,
  ) {}

  async checkIfDue(): Promise<void> {
    if (performance.now() < this.due) return;
    const { origin, database } = this.greeter.address;
    const probes = await this.probe<Probe>(
      `SELECT toString((serverUUID(), hostName(), tcpPort())) AS server, any(toString(d.uuid)) AS uuid, any(d.engine) AS engine
       FROM system.databases AS d WHERE name = {database:String}`,
    );
    const { uuid, engine } = this.agreed(probes.map(({ uuid, engine }) => ({ uuid, engine })));
    if (engine === 'Replicated') this.replication = { replicas: await this.countReplicas() };
    else if (engine === 'Shared') this.replication = { replicas: 'shared' };
    else this.agreed(probes);
    if (this.known !== undefined && uuid !== this.known) {
      this.log.warn(`${origin} now leads to another database "${database}" than before, which may lack earlier rows`);
    }
    this.known = uuid;
    this.due = performance.now() + INTERVAL_MS;
  }

  /** A Replicated database lists its servers as a cluster of its own name. */
  private async countReplicas(): Promise<number> {
    const { origin, database } = this.greeter.address;
    const { shards, hosts } = this.agreed(
      await this.probe<{ shards: number; hosts: unknown[] }>(
        `SELECT toUInt32(uniqExact(shard_num)) AS shards, arraySort(groupArray((host_name, port))) AS hosts
         FROM system.clusters WHERE cluster = {database:String}`,
      ),
    );
    if (shards <= 1) return hosts.length;
    throw new WeirError(
      `the database "${database}" at ${origin} spans ${shards} shards, and Weir needs one for each shard. ` +
        'Name a new database and give --cluster, so that Weir creates them',
    );
  }

  private probe<Row>(sql: string): Promise<Row[]> {
    const params = { database: this.greeter.address.database };
    return Promise.all(Array.from({ length: PROBES }, () => this.greeter.askRow<Row>({ sql, params })));
  }

  private agreed<Row>(answers: Row[]): Row {
    if (new Set(answers.map((answer) => JSON.stringify(answer))).size === 1) return answers[0] as Row;
    const { origin, database } = this.greeter.address;
    throw new WeirError(
      `${origin} leads to several ClickHouse servers that don't share the database "${database}", so each would ` +
        'hold only some of the rows. Give --clickhouse the address of one server, or those of all with --cluster. ' +
        'Only the replicas of a Replicated database may stand behind one address.',
    );
  }
}
