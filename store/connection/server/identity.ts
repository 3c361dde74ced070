import { WeirError } from '../../../base/errors.js';
import type { Log } from '../../../base/log.js';
import { bind } from '../connection.js';
import type { ServerAddress } from './address.js';

/** A balancer that picks one of two servers at random passes unnoticed once in 128 checks. */
const PROBES = 8;
const INTERVAL_MS = 60_000;

/**
 * Notices when one URL leads to several servers. Weir's tables are not replicated, so each would hold a share of the
 * rows, and every answer would be wrong. A database's UUID tells them apart.
 */
export class ServerIdentity {
  private known: string | undefined;
  private due = 0;

  constructor(
    private readonly address: ServerAddress,
    /** Must use a new connection each time. */
    private readonly ask: (query: string) => Promise<string>,
    private readonly log: Log,
  ) {}

  async checkIfDue(): Promise<void> {
    if (performance.now() < this.due) return;
    const { origin, database } = this.address;
    const query = bind({
      sql: 'SELECT uuid FROM system.databases WHERE name = {database:String}',
      params: { database },
    });
    const [uuid, ...others] = new Set(await Promise.all(Array.from({ length: PROBES }, () => this.ask(query))));
    if (others.length > 0) {
      throw new WeirError(
        `${origin} leads to several ClickHouse servers that don't share the database "${database}", so each would ` +
          'hold only some of the rows. Give --clickhouse the address of one server.',
      );
    }
    if (this.known !== undefined && uuid !== this.known) {
      this.log.warn(`${origin} now leads to another database "${database}" than before, which may lack earlier rows`);
    }
    this.known = uuid;
    this.due = performance.now() + INTERVAL_MS;
  }
}
