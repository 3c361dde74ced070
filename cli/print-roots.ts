import { WeirError } from '../base/errors.js';
import { stderrLog } from '../base/log.js';
import type { Connection } from '../store/connection/connection.js';
import { removeCrawl, shownCrawls } from '../store/graph/readings.js';
import { ROOTS } from '../store/graph/roots.js';
import type { Format } from './command.js';
import { findRoots } from './find-users.js';
import { printRows } from './print-rows.js';

interface Request {
  remove: string | undefined;
  site: string | undefined;
  format: Format;
}

/** Does what `weir roots` was asked for, and gives its exit status. */
export async function printRoots(connection: Connection, request: Request, signal: AbortSignal): Promise<number> {
  const { remove, site = '', format } = request;
  if (remove === undefined) {
    await printRows(connection, { sql: ROOTS, params: { site }, signal }, format);
    return 0;
  }
  const [root, other] = await findRoots(connection, remove, site);
  if (!root) return 1;
  if (other) throw new WeirError(`"${remove}" is a root on ${root.site} and on ${other.site}; choose one with --site`);
  // A crawl that was stored without its root's key can only be this one if no other has it.
  const crawls = await shownCrawls(connection, root.site);
  const crawl = crawls.find((one) => one.root === root.key) ?? crawls.find((one) => !one.root);
  if (crawl) await removeCrawl(connection, crawl);
  stderrLog.info(`Removed the crawl of ${root.site} from ${root.name}.`);
  return 0;
}
