import { availableParallelism, totalmem } from 'node:os';
import { HTTPException } from 'hono/http-exception';
import pLimit from 'p-limit';
import { bind, QueryError, type Connection } from '../store/connection/connection.js';
import type { StoreLocation } from '../store/open.js';
import { whileResponding } from './responding.js';

export const LIMITS = { running: 2, waiting: 64, seconds: 30, bytes: Math.floor(Math.min(2 ** 32, totalmem() / 4)) };

const [TIMEOUT_EXCEEDED, MEMORY_LIMIT_EXCEEDED] = [159, 241];

const refusal = (message: string): HTTPException => new HTTPException(503, { message });
export const tooManyWaiting = (): HTTPException => refusal('Too many queries are waiting. Try again in a moment.');

/** Gives a way to the store on which every query is limited, and ends when its signal aborts. */
export function limitQueries(
  connection: Connection,
  location: StoreLocation,
  limits = LIMITS,
): (signal?: AbortSignal) => Connection {
  const slots = pLimit(limits.running);
  const settings = Object.entries({
    max_execution_time: limits.seconds,
    max_memory_usage: limits.bytes,
    max_bytes_before_external_group_by: Math.floor(limits.bytes / 3),
    max_threads: Math.max(2, Math.floor(availableParallelism() / 2)),
  }).map(([name, value]) => `${name} = ${value}`);
  const readOnly = (): Promise<never> => Promise.reject(new Error('the web server only reads'));

  return (gone) => ({
    cluster: connection.cluster,
    async *query(query) {
      if (slots.pendingCount >= limits.waiting) throw tooManyWaiting();
      // The time in the queue counts too.
      const late = AbortSignal.timeout(limits.seconds * 1000);
      const sql = `SELECT * FROM (${bind(query)}\n) SETTINGS ${settings.join(', ')}`;
      try {
        yield* await whileResponding(location, AbortSignal.any(gone ? [gone, late] : [late]), (signal) =>
          slots(async () => {
            signal?.throwIfAborted();
            const chunks: Uint8Array[] = [];
            const { format, colocated = false } = query;
            for await (const chunk of connection.query({ sql, format, colocated, signal, interactive: true }))
              chunks.push(chunk);
            return chunks;
          }),
        );
      } catch (error) {
        const code = error instanceof QueryError ? error.code : undefined;
        const advice = 'Narrow it, or use the command line, which has no such limit.';
        if (late.aborted || code === TIMEOUT_EXCEEDED)
          throw refusal(`The query took over ${limits.seconds} s. ${advice}`);
        if (code === MEMORY_LIMIT_EXCEEDED) throw refusal(`The query needs too much memory. ${advice}`);
        throw error;
      }
    },
    execute: readOnly,
    insert: readOnly,
    close: readOnly,
  });
}
