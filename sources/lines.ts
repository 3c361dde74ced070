import { z } from 'zod';
import { globbed } from '../base/input-file.js';
import { defineSource } from '../engine/component.js';
import type { Row } from '../events/index.js';
import { rowMaker } from '../events/read-back.js';
import { encodingOption } from '../protocols/input/decode.js';
import type { InputRecord } from '../protocols/input/record.js';
import { linePieces, linesIn, type LinePiece } from '../protocols/input/text-lines.js';
import { deliverFiles, FILE_DELIVERY, FILE_PATHS, timesOf, valuesOf, type DatedPiece } from '../services/file-input.js';

export const linesSource = defineSource({
  name: 'lines',
  summary:
    'Reads text, and gives a row with the field line for each line that is not blank. Its time is that of its reading.',
  delivery: FILE_DELIVERY,
  gives: ['row'],
  adds: { line: z.string() },
  options: { paths: globbed().min(1).describe(FILE_PATHS), encoding: encodingOption },
  example: { paths: ['logs/access.log*'] },
  pure: { module: import.meta.url, work: () => rowsIn },
  run: ({ paths, encoding }, outlet, stage) =>
    deliverFiles({ paths, time: 'time' }, outlet, stage, (file, rowOf) => ({
      records: linePieces(file.text(outlet.signal, encoding)),
      recordsIn,
      eventOf: rowOf,
    })),
});

function recordsIn(piece: LinePiece): InputRecord[] {
  return linesIn(piece).flatMap((line) =>
    line.problem ? line : line.text.trim() ? { ...line, values: { line: line.text } } : [],
  );
}

function rowsIn(piece: DatedPiece): Row[] {
  const [makeRow, now] = [rowMaker({ time: 'time' }), timesOf(piece)];
  return recordsIn(piece).map((record) => makeRow(valuesOf(record), now));
}
