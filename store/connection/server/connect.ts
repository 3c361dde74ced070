import { UnavailableError, WeirError } from '../../../base/errors.js';
import type { Log } from '../../../base/log.js';
import type { Connection } from '../connection.js';
import { NoStoreError } from '../presence.js';
import type { ServerAddress } from './address.js';
import { ServerConnection } from './connection.js';
import { describeDatabase } from './database.js';
import { Greeter } from './greeter.js';
import { ServerIdentity } from './identity.js';

/** Checks the server's version, and creates the database if it is missing. */
export async function connectServer(
  address: ServerAddress,
  { log, mustExist }: { log: Log; mustExist: boolean },
): Promise<Connection> {
  const { origin, database } = address;
  const greeter = new Greeter(address, log);
  const identity = new ServerIdentity(greeter, log);
  try {
    await greeter.greet();
    // Asked first, because a user may have rights to a database but not the right to create it.
    const { engine, place } = await describeDatabase(greeter);
    if (place) {
      throw new WeirError(`${origin}/${database} holds only ${place}. Name all of its servers, and give --cluster`);
    }
    if (!engine && !mustExist) await greeter.ask({ sql: `CREATE DATABASE IF NOT EXISTS \`${database}\`` });
    // First, since behind a balancer the database may be missing from only one server.
    await identity.checkIfDue();
    if (!engine && mustExist) throw new NoStoreError(`${origin}/${database}`, '--clickhouse');
  } catch (error) {
    throw error instanceof UnavailableError && !greeter.wasReached ? new WeirError(error.message) : error;
  }
  return new ServerConnection(address, identity, log);
}
