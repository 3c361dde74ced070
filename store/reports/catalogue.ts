import { isUtf8 } from 'node:buffer';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { causeOf, UsageError, WeirError } from '../../base/errors.js';
import { writeWhole } from '../../base/files.js';
import { matchName, unknownName } from '../../base/names.js';
import { shipped } from '../../package-root.js';
import { decodeWhole } from '../../protocols/input/decode.js';
import { formatReport, parseReport, type ReportText } from './report-file.js';

/** The files in reports/, in the order in which they are shown. */
export const SHIPPED_REPORTS = [
  ...['most-announced', 'top-torrents', 'trending', 'discoveries', 'resolve-yield'],
  ...[
    'clients',
    'messages',
    'traffic',
    'talkers',
    'versions',
    'round-trips',
    'sessions',
    'churn',
    'dht-size',
    'suspects',
  ],
  ...['categories', 'sizes'],
  ...['levels', 'best-connected', 'pagerank', 'components', 'friendship-changes'],
];
const MAX_OWN_REPORTS = 500;
/** The longest query that a guest may send. */
const MAX_FILE_BYTES = 256 * 1024;
const LONGEST_NAME = 60;

export interface Report extends ReportText {
  name: string;
  /** The file of a report of one's own. */
  path?: string;
  /** Why that file can't be run. One bad file must not hide the other reports. */
  problem?: string;
}

/** A saved report of that name exists. */
export class ReportExistsError extends UsageError {}

export function shippedReport(name: string): Report {
  return { name, ...parseReport(readFileSync(shipped('reports', `${name}.sql`), 'utf8'), name) };
}

/** One's own come first. One that has a shipped report's name takes its place, so an upgrade never hides it. */
export function allReports(data: string): Report[] {
  const own = ownFiles(data);
  const others = SHIPPED_REPORTS.filter((name) => !own.has(name));
  return [...[...own].map(([name, path]) => ownReport(name, path)), ...others.map(shippedReport)];
}

export function findReport(data: string, typed: string): Report {
  const own = ownFiles(data);
  const names = [...new Set([...own.keys(), ...SHIPPED_REPORTS])];
  const name = matchName(typed, names) ?? matchName(typed.replace(/\.sql$/i, ''), names);
  if (!name) throw new UsageError(unknownName('report', typed, names));
  const path = own.get(name);
  return path ? ownReport(name, path) : shippedReport(name);
}

/** Saves it under a name that is made from its title, and gives that name. */
export async function saveReport(data: string, report: ReportText, replace: boolean): Promise<string> {
  const words = report.title.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu);
  if (!words) throw new UsageError('The title needs a letter or a digit.');
  const wanted = [...words.join('-')].slice(0, LONGEST_NAME).join('');
  const own = ownFiles(data);
  const name = matchName(wanted, [...own.keys(), ...SHIPPED_REPORTS]);
  if (name && !own.has(name)) throw new UsageError(`Weir has a report named "${name}". Choose another title.`);
  if (name && !replace) throw new ReportExistsError(`You have a report named "${name}" already.`);
  if (!name && own.size >= MAX_OWN_REPORTS)
    throw new UsageError(`There can be ${MAX_OWN_REPORTS} reports of your own.`);
  const text = formatReport(report);
  if (Buffer.byteLength(text) > MAX_FILE_BYTES) throw new UsageError(`A report has up to ${MAX_FILE_BYTES} bytes.`);
  const path = own.get(name ?? '') ?? join(data, 'reports', `${wanted}.sql`);
  await writeWhole(path, text).catch((error: unknown) => {
    throw new WeirError(`can't write ${path}: ${causeOf(error)}`);
  });
  return name ?? wanted;
}

/** Each one's path by its name. Editors and macOS leave hidden files beside them. */
function ownFiles(data: string): Map<string, string> {
  const folder = join(data, 'reports');
  let files: string[];
  try {
    files = existsSync(folder) ? readdirSync(folder).filter((file) => /^[^.].*\.sql$/i.test(file)) : [];
  } catch (error) {
    throw new WeirError(`can't read ${folder}: ${causeOf(error)}`);
  }
  if (files.length > MAX_OWN_REPORTS) throw new WeirError(`${folder} has over ${MAX_OWN_REPORTS} reports`);
  return new Map(files.sort().map((file) => [file.slice(0, -'.sql'.length), join(folder, file)]));
}

function ownReport(name: string, path: string): Report {
  try {
    if (statSync(path).size > MAX_FILE_BYTES) throw new Error(`a report has up to ${MAX_FILE_BYTES} bytes`);
    const text = decodeWhole(readFileSync(path));
    if (!isUtf8(text)) throw new Error('not UTF-8: save it so');
    const report = parseReport(text.toString(), name);
    if (!report.query) throw new Error('it has no query');
    return { name, path, ...report };
  } catch (error) {
    return { name, path, ...parseReport('', name), problem: `${path}: ${causeOf(error)}` };
  }
}
