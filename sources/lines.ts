import { z } from 'zod';
import { globbed } from '../base/input-file.js';
import { defineSource } from '../engine/component.js';
import { encodingOption } from '../protocols/input/decode.js';
import type { Records } from '../protocols/input/record.js';
import { textLines } from '../protocols/input/text-lines.js';
import { deliverFiles, FILE_DELIVERY, FILE_PATHS } from '../services/file-input.js';

export const linesSource = defineSource({
  name: 'lines',
  summary:
    'Reads text, and gives a row with the field line for each line that is not blank. Its time is that of its reading.',
  delivery: FILE_DELIVERY,
  gives: ['row'],
  adds: { line: z.string() },
  options: { paths: globbed().min(1).describe(FILE_PATHS), encoding: encodingOption },
  example: { paths: ['logs/access.log*'] },
  run: ({ paths, encoding }, outlet, stage) =>
    deliverFiles({ paths, time: 'time' }, outlet, stage, (file, rowOf) => ({
      records: asRows(textLines(file.text(outlet.signal, encoding))),
      eventOf: rowOf,
    })),
});

async function* asRows(batches: Records): Records {
  for await (const lines of batches) {
    yield lines.flatMap((line) =>
      line.problem ? line : line.text.trim() ? { ...line, values: { line: line.text } } : [],
    );
  }
}
