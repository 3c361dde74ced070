import { UsageError } from '../base/errors.js';
import type { Log } from '../base/log.js';
import type { Run } from '../engine/run.js';
import type { Monitor } from '../services/status/monitor.js';
import { store } from '../services/store.js';
import type { Connection } from '../store/connection/connection.js';
import type { StoreLocation } from '../store/open.js';
import { isLoopback } from '../protocols/web/credentials.js';
import { createApp } from './app.js';
import { listen, type WebServer } from '../protocols/web/listen.js';
import { Removals } from './removals.js';
import { Runs } from './runs.js';
import { Searches } from './searches.js';

export interface Address {
  port: number;
  host: string;
  token: string | undefined;
}

const DEFAULT_PORT = 9347;
const SHORTEST_TOKEN = 16;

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
  const removals = new Removals(connection, location, log);
  const app = createApp({ connection, log, token, runs, location, searches, removals });
  const server = await listen(app.fetch, port, host);
  const { url } = server;
  log.info(`serving ${url}`);
  return {
    url,
    async close() {
      await runs.tellWatchers();
      await Promise.all([server.close(), searches.close(), removals.close()]);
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
