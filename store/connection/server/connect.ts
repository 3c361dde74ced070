import { text } from 'node:stream/consumers';
import type { ClickHouseClient } from '@clickhouse/client';
import { UnavailableError, WeirError } from '../../../base/errors.js';
import type { Log } from '../../../base/log.js';
import { bind, QueryError, type Connection } from '../connection.js';
import { NoStoreError } from '../presence.js';
import type { ServerAddress } from './address.js';
import { ServerConnection } from './connection.js';
import { failureOf } from './failures.js';
import { ServerIdentity } from './identity.js';

/** The oldest release that can create the search table's text index. */
const OLDEST = { year: 26, month: 3 };
const GREETING_TIMEOUT_MS = 10_000;
/** A pipeline's statement that is silent for this long has lost its connection. A user's may take any time. */
const PIPELINE_TIMEOUT_MS = 600_000;
const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** A server that has answered this process is expected back. One that never has is most likely a wrong address. */
const reached = new Set<string>();

type Ask = (query: string) => Promise<string>;

/** Checks the server's version, and creates the database if it is missing. */
export async function connectServer(
  address: ServerAddress,
  { log, mustExist }: { log: Log; mustExist: boolean },
): Promise<Connection> {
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
  // Each question has a connection of its own. It sends no settings, since an old server would refuse them before it
  // could say how old it is.
  const ask: Ask = async (query) => {
    const greeter = client({ request_timeout: GREETING_TIMEOUT_MS });
    try {
      return (await text((await greeter.exec({ query })).stream)).trim();
    } catch (error) {
      const failure = failureOf(error, address, true);
      throw failure instanceof QueryError ? new WeirError(`ClickHouse at ${origin}: ${failure.message}`) : failure;
    } finally {
      await greeter.close();
    }
  };
  const identity = new ServerIdentity(address, ask, log);
  try {
    const exists = await prepare(ask, address, mustExist);
    // First, since behind a balancer the database may be missing from only one server.
    await identity.checkIfDue();
    if (!exists) throw new NoStoreError(`${origin}/${database}`, '--clickhouse');
  } catch (error) {
    throw error instanceof UnavailableError && !reached.has(origin) ? new WeirError(error.message) : error;
  }
  const clients = {
    pipeline: client({ database, request_timeout: PIPELINE_TIMEOUT_MS }),
    person: client({ database, request_timeout: NO_TIMEOUT_MS }),
  };
  return new ServerConnection(address, clients, identity, log);
}

/** Tells whether the database exists now. */
async function prepare(ask: Ask, { origin, database }: ServerAddress, mustExist: boolean): Promise<boolean> {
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
  if (await ask(find)) return true;
  if (!mustExist) await ask(`CREATE DATABASE IF NOT EXISTS \`${database}\``);
  return !mustExist;
}
