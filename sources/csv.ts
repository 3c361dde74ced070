import { z } from 'zod';
import { globbed } from '../base/input-file.js';
import { defineSource } from '../engine/component.js';
import { fieldName } from '../engine/fields.js';
import { timeOptions } from '../events/read-back.js';
import { Peekable } from '../protocols/input/chunks.js';
import { asFieldName, peekHead } from '../protocols/input/csv-header.js';
import { csvRecords } from '../protocols/input/csv-records.js';
import { encodingOption } from '../protocols/input/decode.js';
import type { InputFile } from '../protocols/input/input-file.js';
import type { Records } from '../protocols/input/record.js';
import { deliverFiles, FILE_DELIVERY, FILE_PATHS } from '../services/file-input.js';
import { layoutOf } from './csv/layout.js';

const options = {
  paths: globbed().min(1).describe(FILE_PATHS),
  ...timeOptions,
  encoding: encodingOption,
  text: z
    .array(z.string().min(1))
    .default([])
    .describe('Columns that stay text even where they look like numbers, such as versions'),
  decimal_comma: z
    .boolean()
    .optional()
    .describe('Whether 1.234,5 is a number. Default: in a file with semicolons, as its first rows show'),
  delimiter: z
    .string()
    .regex(/^(?!")[\t -~]$/, 'expected one character, such as ";" or "\\t"')
    .optional()
    .describe('Default: a comma, semicolon, tab or bar, whichever gives the rows one width'),
  header_line: z.int().min(1).max(100).optional().describe('Default: the first line that spans the table'),
  columns: z
    .array(fieldName)
    .min(1)
    .optional()
    .describe('The fields in order, for files without a header. With header_line, they replace its names'),
};
export type CsvOptions = z.output<z.ZodObject<typeof options>>;

export const csvSource = defineSource({
  name: 'csv',
  summary:
    'Reads CSV or TSV as rows. The heading "Seen At" is the field seen_at, a plain number is a number, and an empty cell is null.',
  delivery: FILE_DELIVERY,
  gives: ['row'],
  options,
  example: { paths: ['visits/*.csv'], time: 'seen_at' },
  run(given, outlet, stage) {
    // Columns may be named by their headings too.
    const named = (name: string): string => (given.columns?.includes(name) ? name : asFieldName(name));
    const options = { ...given, time: named(given.time), text: given.text.map(named) };
    async function* records(file: InputFile): Records {
      const text = new Peekable(file.text(outlet.signal, options.encoding));
      try {
        const layout = layoutOf(await peekHead(text), options, (remark) => stage.info(`${file.name}: ${remark}`));
        if (layout) yield* csvRecords(text, layout);
      } finally {
        text.close();
      }
    }
    return deliverFiles(options, outlet, stage, (file, rowOf) => ({ records: records(file), eventOf: rowOf }));
  },
});
