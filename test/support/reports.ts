import { Guest } from '../../store/connection/guest/guest.js';
import { objectsOf } from '../../store/connection/text-rows.js';
import { shippedReport } from '../../store/reports/catalogue.js';
import { runReport } from '../../store/reports/run.js';
import { readScope } from '../../store/reports/scope.js';

/** The rows of a shipped report, or of one with these fields, for a span and origins as they are typed. */
export async function reportRows(connection, report, typed = {}) {
  const readers = { connection, guest: new Guest(connection, true) };
  const scope = await readScope(connection, typed);
  return objectsOf(await runReport(readers, typeof report === 'string' ? shippedReport(report) : report, scope));
}
