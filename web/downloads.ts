import { buffer } from 'node:stream/consumers';
import { UsageError } from '../base/errors.js';
import { escapeCells } from '../base/separated-values.js';
import type { Connection, Statement } from '../store/connection/connection.js';

interface CompactJson {
  meta: { name: string }[];
  data: (string | number | null)[][];
}

/** A query's rows as a file called `name`. The result is held whole, so it has to be small. */
export async function download(
  store: Connection,
  statement: Statement,
  name: string,
  format: string,
): Promise<Response> {
  const ask = (wanted: string): Promise<Buffer> => buffer(store.query({ ...statement, format: wanted }));
  const file = (body: Buffer | string, type: string): Response =>
    new Response(body, {
      headers: { 'Content-Type': type, 'Content-Disposition': `attachment; filename="${name}.${format}"` },
    });
  if (format === 'parquet') return file(await ask('Parquet'), 'application/vnd.apache.parquet');
  if (format !== 'csv') throw new UsageError('format: expected csv or parquet');
  const { meta, data } = JSON.parse(String(await ask('JSONCompact'))) as CompactJson;
  const lines = [meta.map((column) => column.name), ...data].map((row) =>
    escapeCells(
      row.map((cell) => String(cell ?? '')),
      (index) => typeof row[index] === 'number',
      'csv',
    ).join(),
  );
  // Without the byte order mark, Excel takes the names for Latin-1.
  return file(`\ufeff${lines.join('\n')}\n`, 'text/csv; charset=utf-8');
}
