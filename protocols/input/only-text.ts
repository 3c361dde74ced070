import { FormatError } from '../format-error.js';

const piped = (program: string): string => `it is compressed with ${program}: pipe it in with "${program} -dc FILE"`;
/** By their first bytes, the formats that people take for text. */
const FORMATS = Object.entries({
  'PK\x03\x04': 'it is a ZIP archive or a workbook: extract it, or save the sheet as "CSV UTF-8"',
  '\xd0\xcf\x11\xe0': 'it is a workbook: save the sheet as "CSV UTF-8"',
  '\xfd7zXZ': piped('xz'),
  '\x04"M\x18': piped('lz4'),
  BZh91AY: piped('bzip2'),
  PAR1: 'it is Parquet, which the parquet source reads',
  PGDMP: 'it is a PostgreSQL dump: restore it, and export its rows as docs/moving-in.md shows',
});
/** A log may have zeros further on, where a crash left a hole. */
const LOOKED_AT = 8;

/** Throws if `head`, once decoded, is not the start of a text. */
export function checkIsText(head: Buffer): void {
  const start = head.toString('latin1', 0, LOOKED_AT);
  const known = FORMATS.find(([magic]) => start.startsWith(magic))?.[1];
  if (known) throw new FormatError(known);
  if (start.includes('\0'))
    throw new FormatError('it is not text; for UTF-16 without a byte-order mark, name its "encoding"');
}

export async function* onlyText(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let isChecked = false;
  for await (const chunk of chunks) {
    if (!isChecked) checkIsText(chunk);
    isChecked ||= chunk.length > 0;
    yield chunk;
  }
}
