import { finished } from 'node:stream/promises';
import { ReadableStream } from 'node:stream/web';
import type { HttpBindings } from '@hono/node-server';
import { Hono, type Context } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { secureHeaders } from 'hono/secure-headers';
import pLimit, { type LimitFunction } from 'p-limit';
import { causeOf } from '../base/errors.js';
import type { Log } from '../base/log.js';
import { QueryError, type Connection } from '../store/connection/connection.js';
import { ACCESS_DENIED } from '../store/connection/guest/check.js';
import { queryAsGuest } from '../store/connection/guest/query.js';
import { guardAccess } from './access.js';
import { LIMITS } from './limits.js';
import { listen, type WebServer } from './listen.js';
import type { Address } from './server.js';

/** ClickHouse's own default. */
const MAX_QUERY_BYTES = 256 * 1024;
/** What clients put in the address that is no setting, or only tunes the transfer or inserts. */
const NOT_SETTINGS = new Set(
  `query default_format database user password apikey query_id session_id session_timeout session_check quota_key
   buffer_size wait_end_of_query send_progress_in_http_headers http_headers_progress_interval_ms enable_http_compression
   client_protocol_version compress decompress async_insert wait_for_async_insert`.split(/\s+/),
);
/** A client that stops reading its result loses its connection, and so its place. */
const STALLED_MS = 30_000;
const [BAD_ARGUMENTS, AUTHENTICATION_FAILED] = [36, 516];

/** Serves ClickHouse's HTTP interface, as far as reading goes, for the embedded store. */
export async function startSqlPort(
  { port, host, token }: Address,
  connection: Connection,
  log: Log,
): Promise<WebServer> {
  const server = await listen(createSqlApp(connection, token).fetch, port, host);
  log.info(`read-only SQL at ${server.url}`);
  return server;
}

function createSqlApp(connection: Connection, token: string | undefined): Hono<{ Bindings: HttpBindings }> {
  const slots = pLimit(LIMITS.running);
  const app = new Hono<{ Bindings: HttpBindings }>();
  app.use(secureHeaders({ contentSecurityPolicy: { defaultSrc: ["'none'"] }, strictTransportSecurity: false }));
  app.get('/ping', (c) => c.text('Ok.\n'));
  app.use((c, next) => {
    // Another site can't read an answer, but it could keep the store busy, or learn from how long a query takes.
    if (['cross-site', 'same-site'].includes(c.req.header('sec-fetch-site') ?? ''))
      throw new HTTPException(403, { message: "Another site's page can't send queries here." });
    const password = c.req.header('x-clickhouse-key') ?? c.req.query('password');
    if (password) c.req.raw.headers.set('authorization', `Basic ${Buffer.from(`:${password}`).toString('base64')}`);
    return next();
  }, guardAccess(token));

  app.on(['GET', 'POST'], '/', async (c) => {
    const given = c.req.query();
    if ([given.compress, given.decompress].some((value) => value === '1' || value === 'true'))
      throw new HTTPException(400, { message: "ClickHouse's own compression is not spoken here; set compress=0." });
    const sql = [given.query, await bodyOf(c)].filter(Boolean).join('\n');
    if (sql === '') return c.text('Ok.\n');
    const sent = finished(c.env.outgoing).catch(() => undefined);
    await takePlace(slots, sent);
    const { body, format } = await queryAsGuest(connection, {
      sql,
      format: c.req.header('x-clickhouse-format') ?? given.default_format ?? 'TabSeparated',
      settings: Object.fromEntries(Object.entries(given).filter(([name]) => !NOT_SETTINGS.has(name))),
      signal: c.req.raw.signal,
    });
    void sent.then(() => body.destroy());
    c.env.outgoing.setTimeout(STALLED_MS);
    return c.body(ReadableStream.from(body) as globalThis.ReadableStream, 200, {
      'Content-Type': contentTypeOf(format),
      'X-ClickHouse-Format': format,
      'X-ClickHouse-Timezone': 'UTC',
    });
  });

  app.onError((error, c) => {
    const isSignIn = error instanceof HTTPException && (error.status === 401 || error.status === 403);
    const code = (error instanceof QueryError && error.code) || (isSignIn ? AUTHENTICATION_FAILED : BAD_ARGUMENTS);
    const otherStatus = code === ACCESS_DENIED ? 403 : error instanceof QueryError ? 400 : 500;
    c.header('X-ClickHouse-Exception-Code', String(code));
    return c.text(
      `Code: ${code}. DB::Exception: ${causeOf(error)}\n`,
      error instanceof HTTPException ? error.status : otherStatus,
    );
  });
  return app;
}

/** A result takes room until it has been sent, so its query keeps its place that long. */
function takePlace(slots: LimitFunction, sent: Promise<void>): Promise<void> {
  if (slots.pendingCount >= LIMITS.waiting)
    throw new HTTPException(503, { message: 'Too many queries are waiting. Try again in a moment.' });
  return new Promise((start) => void slots(() => (start(), sent)));
}

async function bodyOf({ req }: Context): Promise<string> {
  if (req.header('content-type')?.startsWith('multipart/') || req.header('content-encoding'))
    throw new HTTPException(400, {
      message: 'This port takes no data: send a query as a plain body, with its parameters in the address.',
    });
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of (req.raw.body ?? []) as AsyncIterable<Uint8Array>) {
    if ((bytes += chunk.length) > MAX_QUERY_BYTES)
      throw new HTTPException(413, { message: `A query has up to ${MAX_QUERY_BYTES} bytes.` });
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

function contentTypeOf(format: string): string {
  if (/^(Native|RowBinary|Parquet|Arrow)/.test(format)) return 'application/octet-stream';
  return `${/^JSON(Compact|Columns)?$/.test(format) ? 'application/json' : 'text/plain'}; charset=UTF-8`;
}
