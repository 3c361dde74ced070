import { causeOf, UnavailableError } from '../base/errors.js';
import { stderrLog } from '../base/log.js';
import { QueryError, type Connection } from '../store/connection/connection.js';
import { checkReplicas, checkServers } from '../store/upkeep/doctor/cluster.js';
import type { Finding } from '../store/upkeep/doctor/finding.js';
import { checkPeerKey, checkDiskSpace } from '../store/upkeep/doctor/folder.js';
import { checkSearchRows } from '../store/upkeep/doctor/search-rows.js';
import { checkBrokenParts, checkContents, checkSchema } from '../store/upkeep/doctor/tables.js';
import { migrate } from '../store/schema/migrate.js';
import { connectStore, placeOf } from '../store/open.js';
import { checkAbusiveNames } from './abusive-names.js';
import type { GlobalOptions } from './command.js';
import { printLines } from './print-lines.js';
import { withConnection } from './with-store.js';

type Check = (connection: Connection, signal: AbortSignal) => Finding[] | Promise<Finding[]>;

/** Gives status 0 only if every check ran and nothing is left wrong. */
export async function doctor(location: GlobalOptions, repairs: boolean): Promise<number> {
  const { data, clickhouse, cluster } = location;
  // In this order: mending a table can take search rows away.
  const checks: Record<string, Check> = {
    ...(!clickhouse && { folder: () => checkDiskSpace(data) }),
    'peer key': () => checkPeerKey(data),
    ...(cluster && { servers: checkServers }),
    tables: checkSchema,
    'broken parts': checkBrokenParts,
    checksums: checkContents,
    ...(cluster && { replicas: checkReplicas }),
    'search rows': checkSearchRows,
    names: checkAbusiveNames,
  };
  // A missing store, a half-done restore and another user's files are refused here, each with its remedy.
  const opened = await connectStore(location, { mustExist: true });
  const status = await withConnection(opened, async (connection, signal) => {
    await migrate(connection, placeOf(location));
    const left: Finding[] = [];
    for (const [name, check] of Object.entries(checks)) {
      const findings = await Promise.resolve(check(connection, signal)).catch(asFinding);
      if (findings.length === 0) await printLines([`${name}: ok`]);
      for (const finding of findings) {
        const done = repairs ? await finding.repair?.() : undefined;
        const notes = [done && `Mended: ${done}.`, finding.advice].flatMap((note) => (note ? `  ${note}` : []));
        await printLines([`${name}: ${finding.problem}`, ...notes]);
        if (!done || finding.advice) left.push(finding);
      }
    }
    if (!repairs && left.some(({ repair }) => repair)) await printLines(['To mend: weir doctor --repair']);
    return left.length > 0 ? 1 : 0;
  });
  if (status === undefined) stderrLog.warn('stopped before the end; run it again to finish');
  return status ?? 1;
}

/** A damaged table or a lost server can stop one check, and the others still have something to tell. */
function asFinding(error: unknown): Finding[] {
  if (!(error instanceof QueryError || error instanceof UnavailableError)) throw error;
  return [{ problem: `can't be checked: ${causeOf(error).split('\n')[0]}` }];
}
