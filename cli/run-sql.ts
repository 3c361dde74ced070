import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stderrLog } from '../base/log.js';
import { QueryError, UNKNOWN_TABLE, type Connection } from '../store/connection/connection.js';
import { connectStore, placeOf } from '../store/open.js';
import { NoStoreError } from '../store/connection/presence.js';
import type { Format, GlobalOptions } from './command.js';
import { printAsIs, printRows } from './print-rows.js';
import { withConnection, withStore } from './with-store.js';

/** A FORMAT clause of the user's own, which ClickHouse obeys whatever format is asked for. */
const OWN_FORMAT = /\bFORMAT\s+(?!(ASC|DESC)\b)\w+(\s+SETTINGS\s[^]*)?[\s;]*$/i;
/** Comments may come first. */
const SELECT = /^(?:\s|--.*\n|\/\*[^]*?\*\/|\()*(?:SELECT|WITH|FROM)\b/i;

export async function runSql(sql: string, format: Format, location: GlobalOptions): Promise<number | void> {
  const print = (connection: Connection, signal: AbortSignal): Promise<void> => {
    const query = { sql, signal, free: true };
    if (OWN_FORMAT.test(sql)) return printAsIs(connection.query({ ...query, format: 'TabSeparated' }));
    return printRows(connection, query, format);
  };
  try {
    return await withStore(location, print);
  } catch (error) {
    if (!(error instanceof NoStoreError)) throw error;
    if (!location.clickhouse && SELECT.test(sql)) return withoutStore(print, error);
    stderrLog.warn(`there was no store in ${placeOf(location)}, so this is a new, empty one`);
    return withStore(location, print, { mayCreate: true });
  }
}

/** A query of a file needs no store. One that asks for a table gets `missing` and not an empty answer. */
async function withoutStore(use: Parameters<typeof withConnection>[1], missing: NoStoreError): Promise<number | void> {
  const data = await mkdtemp(join(tmpdir(), 'weir-'));
  try {
    return await withConnection(await connectStore({ data }, {}), use);
  } catch (error) {
    throw error instanceof QueryError && error.code === UNKNOWN_TABLE ? missing : error;
  } finally {
    await rm(data, { recursive: true, force: true });
  }
}
