import { LRUCache } from 'lru-cache';
import type { Dispatcher } from 'undici';
import type { Clock } from '../../base/clock.js';
import { openDispatcher } from './dispatcher.js';
import { PageError, tooLarge, type Reply } from './reply.js';

export interface ConnectionLimits {
  /** Milliseconds for a whole request, so that a trickle can't hold it open. */
  timeout: number;
  maxPageBytes: number;
  concurrency: number;
}

/** Single GET requests over kept-alive connections. */
export class Connections {
  /** With a subdomain for each user there is no end of origins, so only the latest keep their connections. */
  private readonly pools: LRUCache<string, Dispatcher>;
  private readonly pending = new Set<(error: Error) => void>();

  constructor(
    private readonly limits: ConnectionLimits,
    private readonly clock: Clock,
  ) {
    const dispose = (pool: Dispatcher): void => void pool.close().catch(() => undefined);
    this.pools = new LRUCache({ max: 2 * limits.concurrency + 2, dispose });
  }

  /** Rejects with a `PageError`. */
  get(url: URL, headers: Record<string, string>): Promise<Reply> {
    const { timeout, maxPageBytes } = this.limits;
    const pool = this.poolFor(url.origin);
    return new Promise((resolve, reject) => {
      let controller: Dispatcher.DispatchController | undefined;
      let head: Omit<Reply, 'body'> = { status: 0, headers: {} };
      const chunks: Buffer[] = [];
      let bytes = 0;
      const fail = (error: Error): void => {
        if (!this.pending.delete(fail)) return;
        cancelTimer();
        reject(error instanceof PageError ? error : new PageError(describe(error), true));
        controller?.abort(error);
      };
      const cancelTimer = this.clock.after(timeout, () => fail(new Error(`no full reply in ${timeout / 1000} s`)));
      this.pending.add(fail);
      pool.dispatch(
        // A copy of the headers, since the way through a proxy adds this request's host to them.
        { method: 'GET', origin: url.origin, path: url.pathname + url.search, headers: { ...headers } },
        {
          onRequestStart: (started) => {
            controller = started;
            if (!this.pending.has(fail)) started.abort(new Error('given up while connecting'));
          },
          onResponseStart: (_, status, received) => {
            head = { status, headers: received };
            if (Number(received['content-length']) > maxPageBytes) fail(tooLarge(maxPageBytes));
          },
          onResponseData: (_, chunk) => {
            chunks.push(chunk);
            if ((bytes += chunk.length) > maxPageBytes) fail(tooLarge(maxPageBytes));
          },
          onResponseEnd: () => {
            this.pending.delete(fail);
            cancelTimer();
            resolve({ ...head, body: Buffer.concat(chunks) });
          },
          onResponseError: (_, error) => fail(error),
        },
      );
    });
  }

  abortAll(): void {
    for (const fail of this.pending) fail(new Error('the crawl has stopped'));
  }

  async close(): Promise<void> {
    await Promise.all([...this.pools.values()].map((pool) => pool.destroy()));
  }

  private poolFor(origin: string): Dispatcher {
    let pool = this.pools.get(origin);
    if (!pool) this.pools.set(origin, (pool = openDispatcher(this.limits.timeout)));
    return pool;
  }
}

/** A host with several addresses fails with an error for each, and no message of its own. */
function describe(error: Error): string {
  return (error instanceof AggregateError ? (error.errors.at(-1) as Error) : error).message.trim();
}
