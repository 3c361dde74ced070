import { once } from 'node:events';
import { createServer } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { causeOf, UsageError, WeirError } from '../base/errors.js';
import type { Log } from '../base/log.js';
import type { Run } from '../engine/run.js';
import type { Monitor } from '../services/status/monitor.js';
import { store } from '../services/store.js';
import type { Connection } from '../store/connection.js';
import type { StoreLocation } from '../store/open.js';
import { isLoopback } from './access.js';
import { createApp } from './app.js';
import { Runs } from './runs.js';
import { Searches } from './searches.js';

export interface Address {
  port: number;
  host: string;
  token: string | undefined;
}

export interface WebServer {
  url: string;
  close: () => Promise<void>;
}

const DEFAULT_PORT = 9347;
const SHORTEST_TOKEN = 16;
const MAX_CONNECTIONS = 1024;
/** A search of 4,096 CJK characters takes 36 KiB in a URL. */
const MAX_HEADER_BYTES = 64 * 1024;

/** Checks where to listen, as it was typed. An empty port is the default one. */
export function parseAddress(port = '', host = '127.0.0.1', token = ''): Address {
  if (!/^\d*$/.test(port) || Number(port) > 65_535)
    throw new UsageError(`expected a port from 0 to 65535, not "${port}"`);
  const advice = `set WEIR_TOKEN to a secret of ${SHORTEST_TOKEN} or more characters, such as "openssl rand -hex 16" prints`;
  if (token && token.length < SHORTEST_TOKEN) throw new UsageError(`the token is too short; ${advice}`);
  if (!token && !isLoopback(host)) throw new UsageError(`other machines could reach "${host}", so ${advice}`);
  return { port: port ? Number(port) : DEFAULT_PORT, host: host.replace(/^\[(.*)]$/, '$1'), token: token || undefined };
}

export async function startServer(
  { port, host, token }: Address,
  {
    connection,
    log,
    location,
    monitor,
  }: { connection: Connection; log: Log; location: StoreLocation; monitor?: Monitor },
): Promise<WebServer> {
  const runs = new Runs(location.data, monitor);
  const searches = new Searches(connection, log, token);
  const app = createApp({ connection, log, token, runs, location, searches });
  // Hono's faster Request and Response would replace those that a pipeline's components use.
  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const server = createServer({ maxHeaderSize: MAX_HEADER_BYTES }, (request, reply) => void listener(request, reply));
  server.maxConnections = MAX_CONNECTIONS;
  const name = isIPv6(host) ? `[${host}]` : host;
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw new WeirError(`can't serve on ${name}:${port}: ${causeOf(error)}`);
  });
  if (!monitor) searches.upgradeTorrents();
  const url = `http://${name}:${(server.address() as AddressInfo).port}/`;
  log.info(`serving ${url}`);
  return {
    url,
    async close() {
      await runs.tellWatchers();
      const closed = new Promise((done) => server.close(done));
      server.closeAllConnections();
      await Promise.all([closed, searches.close()]);
    },
  };
}

/** Serves beside a run, and ends with it. */
export function serveRun(address: Address): (run: Run, monitor: Monitor) => Promise<WebServer> {
  return async (run, monitor) => {
    const connection = await run.use(store);
    return run.use<WebServer>({
      open: () => startServer(address, { connection, log: run.log, location: run.settings, monitor }),
      close: (server) => server.close(),
    });
  };
}
