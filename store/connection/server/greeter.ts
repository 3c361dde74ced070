import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { UnavailableError, WeirError } from '../../../base/errors.js';
import type { Log } from '../../../base/log.js';
import { bind, QueryError, type Statement } from '../connection.js';
import type { ServerAddress } from './address.js';
import { failureOf } from './failures.js';
import { HttpClient, HttpError } from './http.js';

/** The oldest release that can create the search table's text index. */
const OLDEST = { year: 26, month: 3 };
/** A hosted service that has gone to sleep holds the first request, or answers it as a gateway without a server. */
const WAKING = { statuses: [502, 503, 504], patienceMs: 120_000, retryMs: 1000, toldAfterMs: 5000 };

/** A server that has answered this process is expected back. One that never has is most likely a wrong address. */
const reached = new Set<string>();

/**
 * Asks a server about itself. Each question has a connection of its own, so a balancer chooses anew. It sends no
 * settings, since an old server would refuse them before it could say how old it is.
 */
export class Greeter {
  private readonly client: HttpClient;
  private readonly closed = new AbortController();

  constructor(
    readonly address: ServerAddress,
    private readonly log: Log,
  ) {
    this.client = new HttpClient(address, { keepAlive: false });
  }

  get wasReached(): boolean {
    return reached.has(this.address.origin);
  }

  async ask(statement: Statement): Promise<string> {
    try {
      const request = { search: {}, body: bind(statement), timeoutMs: WAKING.patienceMs, signal: this.closed.signal };
      return (await text(await this.client.post(request))).trim();
    } catch (error) {
      const failure = failureOf(error, this.address, true);
      if (!(failure instanceof QueryError)) throw failure;
      throw new WeirError(`ClickHouse at ${this.address.origin}: ${failure.message}`);
    }
  }

  /** For a query of one row. */
  async askRow<Row>({ sql, params }: Statement): Promise<Row> {
    return JSON.parse(await this.ask({ sql: `${sql} FORMAT JSONEachRow`, ...(params && { params }) })) as Row;
  }

  /** Waits for the server to wake, and checks its version. */
  async greet(): Promise<void> {
    const { origin } = this.address;
    const timer = setTimeout(() => this.log.info(`waiting for ClickHouse at ${origin}`), WAKING.toldAfterMs).unref();
    const answer = await this.versionOnceAwake().finally(() => clearTimeout(timer));
    const [version, year, month] = /^(\d+)\.(\d+)[\d.]*/.exec(answer) ?? [];
    if (!version) throw new UnavailableError(`${origin} answers, but not as ClickHouse's HTTP interface does`);
    if ((Number(year) - OLDEST.year || Number(month) - OLDEST.month) < 0) {
      throw new WeirError(
        `ClickHouse at ${origin} is version ${version}. Weir needs ${OLDEST.year}.${OLDEST.month} or newer`,
      );
    }
    reached.add(origin);
  }

  close(): void {
    this.closed.abort();
  }

  private async versionOnceAwake(): Promise<string> {
    for (const deadline = performance.now() + WAKING.patienceMs; ; await sleep(WAKING.retryMs)) {
      try {
        return await this.ask({ sql: 'SELECT version()' });
      } catch (error) {
        const { cause } = error as Error;
        const isWaking = cause instanceof HttpError && WAKING.statuses.includes(cause.status);
        if (!isWaking || performance.now() > deadline) throw error;
      }
    }
  }
}
