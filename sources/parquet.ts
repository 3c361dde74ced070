import { globbed } from '../base/input-file.js';
import { defineSource } from '../engine/component.js';
import { timeOptions } from '../events/read-back.js';
import { FormatError } from '../protocols/format-error.js';
import { Peekable } from '../protocols/input/chunks.js';
import { queryFile, THE_FILE } from '../protocols/input/file-query.js';
import type { InputFile } from '../protocols/input/input-file.js';
import type { Records } from '../protocols/input/record.js';
import { deliverFiles, FILE_DELIVERY, FILE_PATHS } from '../services/file-input.js';

export const parquetSource = defineSource({
  name: 'parquet',
  summary: 'Reads Parquet, and gives a row for each of its rows, with a field for each column.',
  delivery: FILE_DELIVERY,
  gives: ['row'],
  options: { paths: globbed().min(1).describe(FILE_PATHS), ...timeOptions },
  example: { paths: ['hours/*.parquet'], time: 'seen_at' },
  run: (options, outlet, stage) =>
    deliverFiles(options, outlet, stage, (file, rowOf) => ({ records: rowsIn(file, outlet.signal), eventOf: rowOf })),
});

async function* rowsIn(file: InputFile, signal: AbortSignal): Records {
  const bytes = new Peekable(file.bytes(signal));
  if ((await bytes.peek(4)).toString('latin1', 0, 4) !== 'PAR1') {
    bytes.close();
    throw new FormatError('it is not Parquet');
  }
  const { path, remove } = await file.asPlainFile(bytes);
  try {
    yield* queryFile(path, `SELECT * FROM file(${THE_FILE}, Parquet)`, signal, 'JSONEachRow');
  } finally {
    await remove();
  }
}
