import { createWriteStream } from 'node:fs';
import { mkdir, mkdtemp, readdir, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { causeOf, UsageError, WeirError } from '../../base/errors.js';
import { syncTree } from '../../base/files.js';
import { selectFromFile, sqlText } from '../../protocols/input/file-query.js';
import { selectNumber, selectRows, type Connection } from '../connection/connection.js';
import { IN_SHOWN_CRAWL } from '../graph/shown.js';
import { storedTables } from '../schema/own-tables.js';
import { publicViews } from '../schema/public-views.js';
import { notedCaptures } from '../sightings/origins.js';
import { settleOthers } from '../sightings/settle.js';
import { anonymiser } from './anonymise.js';
import { DATASET_FORMAT, MANIFEST, sha256Of, type Manifest } from './manifest.js';
import { IMPORTED_PARTS, isPublished, partOf, withoutPrivate, type Part } from './parts.js';

/** The files whose rows make up an origin's checksum. */
const WITH_ORIGINS = ['sightings', 'dht_messages', 'dht_traffic'];
const SETTINGS =
  "max_result_bytes = 0, output_format_parquet_string_as_string = 1, output_format_parquet_compression_method = 'zstd'";

const fileOf = ({ name }: { name: string }): string => `${encodeURIComponent(name).replaceAll('*', '%2A')}.parquet`;

/** Writes the store into a new or empty folder. The manifest comes last, and a failure leaves nothing behind. */
export async function exportDataset(
  connection: Connection,
  folder: string,
  { version, options }: Pick<Manifest, 'version' | 'options'>,
  signal: AbortSignal,
): Promise<Manifest> {
  const made = await prepare(folder);
  const written: string[] = [];
  try {
    await settleOthers(connection, 'all');
    const [views, tables] = [(await publicViews(connection)).filter(isPublished), await storedTables(connection)];
    const tableOf = (name: string): (typeof tables)[number] | undefined => tables.find((table) => table.name === name);
    // Weir can't know which of an own table's columns name people.
    const leftOut = views.filter(({ isOwn }) => isOwn && options.anonymise);
    const sql = 'SELECT count() FROM torrents WHERE private';
    const privateTorrents = options.private ? 0 : await selectNumber(connection, { sql, signal });
    const hide = anonymiser();
    const parts = views
      .flatMap((view) => (leftOut.includes(view) ? [] : partOf(view, tableOf(view.name)?.key)))
      .concat(IMPORTED_PARTS)
      .map((part) => (options.private ? part : withoutPrivate(part)))
      .map((part) => (options.anonymise ? hide(part) : part));
    for (const part of parts) {
      written.push(join(folder, fileOf(part)));
      await writePart(connection, part, folder, signal);
    }
    const { rows, origins: measured } = await measure(folder, parts, signal);
    const noted = await notedCaptures(connection);
    const origins = measured.map((one) => ({
      ...one,
      captures: noted.flatMap(({ origin, ...file }) => (origin === one.name ? file : [])),
    }));
    const files: Manifest['files'] = [];
    for (const [index, part] of parts.entries()) {
      const sha256 = await sha256Of(join(folder, fileOf(part)), signal);
      files.push({ name: fileOf(part), rows: rows[index] ?? 0, sha256, table: tableOf(part.name) });
    }
    const manifest: Manifest = {
      ...{ dataset_format: DATASET_FORMAT, version, options, origins, sites: await sitesOf(connection) },
      left_out: { private_torrents: privateTorrents, tables: leftOut.map(({ name }) => name) },
      files,
    };
    await syncTree(folder);
    written.push(join(folder, MANIFEST));
    await writeFile(join(folder, MANIFEST), `${JSON.stringify(manifest, null, 2)}\n`, { flush: true });
    return manifest;
  } catch (error) {
    for (const path of made ? [folder] : written) await rm(path, { recursive: true, force: true });
    if (!(error as NodeJS.ErrnoException).syscall) throw error;
    throw new WeirError(`can't write ${written.at(-1) ?? folder}: ${causeOf(error)}`);
  }
}

/** Tells whether it made the folder. Files of an earlier export could pass for anonymised ones, so it must be empty. */
async function prepare(folder: string): Promise<boolean> {
  const refuse = (error: unknown): never => {
    throw new WeirError(`can't write to ${folder}: ${causeOf(error)}`);
  };
  const made = await mkdir(folder, { recursive: true }).catch(refuse);
  const entries = await readdir(folder).catch(refuse);
  if (entries.some((name) => !name.startsWith('.') && name !== 'lost+found'))
    throw new UsageError(`${folder} is not empty; name a new folder`);
  return made !== undefined;
}

function writePart(connection: Connection, part: Part, folder: string, signal: AbortSignal): Promise<void> {
  // Sorted after it is anonymised, or the order of the rows would tell that of the names.
  const sql = `SELECT * FROM (${part.sql}) ${part.order ? `ORDER BY ${part.order}` : ''} SETTINGS ${SETTINGS}`;
  const chunks = connection.query({ sql, format: 'Parquet', free: true, signal });
  return pipeline(chunks, createWriteStream(join(folder, fileOf(part))));
}

/** Read from the files, since a crawl may have added to the store meanwhile. */
async function measure(
  folder: string,
  parts: Part[],
  signal: AbortSignal,
): Promise<{ rows: number[]; origins: Omit<Manifest['origins'][number], 'captures'>[] }> {
  // ClickHouse would take a * or { in a path for a pattern.
  const links = await mkdtemp(join(tmpdir(), 'weir-dataset-'));
  try {
    for (const [index, part] of parts.entries())
      await symlink(resolve(folder, fileOf(part)), join(links, String(index)));
    const file = (index: number): string => `file(${sqlText(join(links, String(index)))}, Parquet)`;
    const named = (name: string): string => file(parts.findIndex((part) => part.name === name));
    const hashed = WITH_ORIGINS.map(
      (name) => `SELECT origin AS name, reinterpretAsUInt256(SHA256(toString(tuple(*)))) AS hash FROM ${named(name)}`,
    );
    const sql = `WITH known AS (SELECT name, min(kind) AS kind FROM ${named('origins')} GROUP BY name),
        sums AS (SELECT name, count() AS rows, sum(hash) AS total FROM (${hashed.join(' UNION ALL ')}) GROUP BY name)
      SELECT [${parts.map((_, index) => `(SELECT count() FROM ${file(index)})`).join(', ')}] AS rows,
        (SELECT arraySort(groupArray(CAST((name, kind, sums.rows, lower(hex(SHA256(toString(total))))),
           'Tuple(name String, kind String, rows UInt64, checksum String)')))
         FROM known LEFT JOIN sums USING name) AS origins`;
    const [found] = await selectFromFile<Awaited<ReturnType<typeof measure>>>(join(links, '0'), sql, signal);
    if (!found) throw new WeirError(`can't read ${folder} back`);
    return found;
  } finally {
    await rm(links, { recursive: true });
  }
}

function sitesOf(connection: Connection): Promise<Manifest['sites']> {
  return selectRows(connection, {
    sql: `SELECT site, max(case_sensitive) AS case_sensitive, max(time) AS crawled FROM _users
          WHERE ${IN_SHOWN_CRAWL} GROUP BY site ORDER BY site`,
  });
}
