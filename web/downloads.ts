import { once } from 'node:events';
import { Readable } from 'node:stream';
import { ReadableStream } from 'node:stream/web';
import { UsageError } from '../base/errors.js';
import type { Reader } from '../store/connection/connection.js';
import { separatedValues, TEXT_ROWS } from '../store/connection/text-rows.js';

const FORMATS = new Map([
  ['csv', { asked: TEXT_ROWS, type: 'text/csv; charset=utf-8' }],
  ['jsonl', { asked: 'JSONEachRow', type: 'application/jsonl; charset=utf-8' }],
  ['parquet', { asked: 'Parquet', type: 'application/vnd.apache.parquet' }],
]);

/** A query's rows as a file called `name`. */
export async function download(reader: Reader, sql: string, name: string, format: string): Promise<Response> {
  const { asked, type } = FORMATS.get(format) ?? {};
  if (!asked || !type) throw new UsageError('format: expected csv, jsonl or parquet');
  const chunks = reader.query({ sql, format: asked });
  const body = await streamOf(format === 'csv' ? forExcel(separatedValues(chunks, 'csv')) : chunks);
  const file = `${name}.${format}`;
  const named = /^[\w.-]+$/.test(file)
    ? `filename="${file}"`
    : `filename*=UTF-8''${encodeURIComponent(file).replaceAll("'", '%27')}`;
  return new Response(body, { headers: { 'Content-Type': type, 'Content-Disposition': `attachment; ${named}` } });
}

/** Waits for the first chunk, so that a query that fails gets an error's status. */
export async function streamOf(chunks: AsyncIterable<Uint8Array | string>): Promise<globalThis.ReadableStream> {
  const body = Readable.from(chunks, { objectMode: false });
  await once(body, 'readable');
  return ReadableStream.from(body) as globalThis.ReadableStream;
}

/** Without the byte order mark, Excel takes the names for Latin-1. */
async function* forExcel(lines: AsyncIterable<string>): AsyncIterable<string> {
  let mark = '\ufeff';
  for await (const text of lines) {
    yield mark + text;
    mark = '';
  }
}
