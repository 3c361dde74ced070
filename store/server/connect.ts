import { text } from 'node:stream/consumers';
import type { ClickHouseClient } from '@clickhouse/client';
import { UnavailableError, WeirError } from '../../base/errors.js';
import { bind, QueryError, type Connection } from '../connection.js';
import type { ServerAddress } from './address.js';
import { ServerConnection } from './connection.js';
import { failureOf } from './failures.js';

/** The embedded engine's release. The schema's text index and Weir's settings are tested on nothing older. */
const OLDEST = { year: 26, month: 7 };
const GREETING_TIMEOUT_MS = 10_000;
/** A pipeline's statement that is silent for this long has lost its connection. A user's may take any time. */
const PIPELINE_TIMEOUT_MS = 600_000;
const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** A server that has answered this process is expected back. One that never has is most likely a wrong address. */
const reached = new Set<string>();

/** Checks the server's version, and creates the database if it is missing. */
export async function connectServer(address: ServerAddress): Promise<Connection> {
  const { createClient, ClickHouseLogLevel } = await import('@clickhouse/client');
  const { origin, database, username, password } = address;
  const client = (options: { request_timeout: number; database?: string }): ClickHouseClient =>
    createClient({
      url: origin,
      username,
      password,
      application: 'weir',
      log: { level: ClickHouseLogLevel.OFF },
      ...options,
    });
  const greeter = client({ request_timeout: GREETING_TIMEOUT_MS });
  try {
    await prepare(greeter, address);
  } catch (error) {
    throw error instanceof UnavailableError && !reached.has(origin) ? new WeirError(error.message) : error;
  } finally {
    await greeter.close();
  }
  return new ServerConnection(address, {
    pipeline: client({ database, request_timeout: PIPELINE_TIMEOUT_MS }),
    person: client({ database, request_timeout: NO_TIMEOUT_MS }),
  });
}

/** Sends no settings, since an old server would refuse them before it could say how old it is. */
async function prepare(client: ClickHouseClient, address: ServerAddress): Promise<void> {
  const { origin, database } = address;
  const ask = async (query: string): Promise<string> => {
    try {
      return (await text((await client.exec({ query })).stream)).trim();
    } catch (error) {
      const failure = failureOf(error, address, true);
      throw failure instanceof QueryError ? new WeirError(`ClickHouse at ${origin}: ${failure.message}`) : failure;
    }
  };
  const [version, year, month] = /^(\d+)\.(\d+)[\d.]*/.exec(await ask('SELECT version()')) ?? [];
  if (!version) throw new UnavailableError(`${origin} answers, but not as ClickHouse's HTTP interface does`);
  if ((Number(year) - OLDEST.year || Number(month) - OLDEST.month) < 0) {
    throw new WeirError(
      `ClickHouse at ${origin} is version ${version}. Weir needs ${OLDEST.year}.${OLDEST.month} or newer`,
    );
  }
  reached.add(origin);
  // Asked first, because a user may have rights to a database but not the right to create it.
  const find = bind({ sql: 'SELECT name FROM system.databases WHERE name = {database:String}', params: { database } });
  if (!(await ask(find))) await ask(`CREATE DATABASE IF NOT EXISTS \`${database}\``);
}
