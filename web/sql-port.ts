import type { HttpBindings } from '@hono/node-server';
import { Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { secureHeaders } from 'hono/secure-headers';
import { causeOf } from '../base/errors.js';
import type { Log } from '../base/log.js';
import { compressedFrames } from '../protocols/clickhouse/frames.js';
import { listen, type WebServer } from '../protocols/web/listen.js';
import { QueryError, type Connection } from '../store/connection/connection.js';
import { ACCESS_DENIED } from '../store/connection/guest/check.js';
import { hasTokenInUrl } from '../protocols/web/credentials.js';
import { guardAccess } from './access.js';
import { streamOf } from './downloads.js';
import { GuestQueries, queryBody, refuseOtherSites } from './guest-queries.js';
import type { Address } from './server.js';

/** What clients put in the address that is no setting, or only tunes the transfer or inserts. */
const NOT_SETTINGS = new Set(
  `query default_format database user password apikey query_id session_id session_timeout session_check quota_key
   buffer_size wait_end_of_query send_progress_in_http_headers http_headers_progress_interval_ms enable_http_compression
   client_protocol_version compress decompress async_insert wait_for_async_insert`.split(/\s+/),
);
const [BAD_ARGUMENTS, AUTHENTICATION_FAILED] = [36, 516];

/** Serves ClickHouse's HTTP interface, as far as reading goes, for the embedded store. */
export async function startSqlPort(
  { port, host, token }: Address,
  { connection, data, log }: { connection: Connection; data: string; log: Log },
): Promise<WebServer> {
  const server = await listen(createSqlApp(new GuestQueries(connection, { data }), token).fetch, port, host);
  log.info(`read-only SQL at ${server.url}`);
  return server;
}

function createSqlApp(queries: GuestQueries, token: string | undefined): Hono<{ Bindings: HttpBindings }> {
  const app = new Hono<{ Bindings: HttpBindings }>();
  app.use(secureHeaders({ contentSecurityPolicy: { defaultSrc: ["'none'"] }, strictTransportSecurity: false }));
  app.get('/ping', (c) => c.text('Ok.\n'));
  app.use((c, next) => {
    refuseOtherSites(c);
    const password = c.req.header('x-clickhouse-key') ?? (token && hasTokenInUrl(c, 'password', token) && token);
    if (password) c.req.raw.headers.set('authorization', `Basic ${Buffer.from(`:${password}`).toString('base64')}`);
    return next();
  }, guardAccess(token));

  app.on(['GET', 'POST'], '/', async (c) => {
    const given = c.req.query();
    if (
      c.req.header('content-type')?.startsWith('multipart/') ||
      c.req.header('content-encoding') ||
      isOn(given.decompress)
    )
      throw new HTTPException(400, {
        message: 'This port takes no data: send a query as a plain body, with its parameters in the address.',
      });
    const sql = [given.query, await queryBody(c)].filter(Boolean).join('\n');
    if (sql === '') return c.text('Ok.\n');
    const { body, format } = await queries.run(c, {
      sql,
      format: c.req.header('x-clickhouse-format') ?? given.default_format ?? 'TabSeparated',
      settings: Object.fromEntries(Object.entries(given).filter(([name]) => !NOT_SETTINGS.has(name))),
      revision: Number(given.client_protocol_version),
    });
    return c.body(await streamOf(isOn(given.compress) ? compressedFrames(body) : body), 200, {
      'Content-Type': contentTypeOf(format),
      'X-ClickHouse-Format': format,
      'X-ClickHouse-Timezone': 'UTC',
    });
  });

  app.onError(async (error, c) => {
    const isSignIn = error instanceof HTTPException && (error.status === 401 || error.status === 403);
    const code = (error instanceof QueryError && error.code) || (isSignIn ? AUTHENTICATION_FAILED : BAD_ARGUMENTS);
    const otherStatus = code === ACCESS_DENIED ? 403 : error instanceof QueryError ? 400 : 500;
    c.header('X-ClickHouse-Exception-Code', String(code));
    const status = error instanceof HTTPException ? error.status : otherStatus;
    const text = `Code: ${code}. DB::Exception: ${queries.withoutPaths(causeOf(error))}\n`;
    // The JDBC driver expects these two, and no other errors, to be compressed as it asked.
    const isCompressed = isOn(c.req.query('compress')) && (status === 400 || status === 500);
    return isCompressed ? c.body(await streamOf(compressedFrames([Buffer.from(text)])), status) : c.text(text, status);
  });
  return app;
}

const isOn = (value: string | undefined): boolean => value === '1' || value === 'true';

function contentTypeOf(format: string): string {
  if (/^(Native|RowBinary|Parquet|Arrow)/.test(format)) return 'application/octet-stream';
  return `${/^JSON(Compact|Columns)?$/.test(format) ? 'application/json' : 'text/plain'}; charset=UTF-8`;
}
