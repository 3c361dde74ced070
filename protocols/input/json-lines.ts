import { causeOf } from '../../base/errors.js';
import { isObject, parseJson } from '../../base/json.js';
import { FormatError } from '../format-error.js';
import type { InputRecord, Records } from './record.js';
import { linePieces, linesIn, type LinePiece } from './text-lines.js';

/** A file whose first lines are all not even JSON objects is in another format, and is refused as a whole. */
const TRIAL_LINES = 10;
const QUOTED_CHARACTERS = 1000;

/** The objects in JSON Lines. Throws if the input is in another format. */
export async function* jsonRecords(input: AsyncIterable<Buffer>): Records {
  for await (const piece of jsonPieces(input)) yield Array.isArray(piece) ? piece : jsonRecordsIn(piece);
}

/** The same, but once the first lines have shown the format, the rest is left unread. */
export async function* jsonPieces(input: AsyncIterable<Buffer>): AsyncGenerator<InputRecord[] | LinePiece> {
  let strangeLines: number | undefined = 0;
  for await (const piece of linePieces(input)) {
    if (strangeLines === undefined) {
      yield piece;
      continue;
    }
    const records = jsonRecordsIn(piece);
    for (const [index, record] of records.entries()) {
      if (strangeLines === undefined) break;
      const text = record.text.trim();
      strangeLines = text.startsWith('{') && text.length > 1 ? undefined : strangeLines + 1;
      const format = strangeLines === 1 ? otherFormat(text) : undefined;
      if (format || strangeLines === TRIAL_LINES) {
        yield records.slice(0, index);
        throw new FormatError(format ?? 'not JSON Lines: expected one JSON object on each line');
      }
    }
    yield records;
  }
}

export function jsonRecordsIn(piece: LinePiece): InputRecord[] {
  const records: InputRecord[] = [];
  for (const line of linesIn(piece)) {
    // Trimming also takes the byte-order mark of a file that was joined to another.
    const text = line.text.trim();
    if (line.problem) records.push(line);
    else if (text !== '') records.push(jsonRecord(text, line.number));
  }
  return records;
}

export function jsonRecord(text: string, number: number): InputRecord {
  try {
    return { number, text, values: parseObject(text) };
  } catch (error) {
    return {
      number,
      text: error instanceof RangeError ? text.slice(0, QUOTED_CHARACTERS) : text,
      problem: causeOf(error),
    };
  }
}

export function parseObject(text: string): Record<string, unknown> {
  const json = parseJson(text);
  if (!isObject(json)) throw new FormatError('expected one JSON object on each line');
  return json;
}

function otherFormat(firstLine: string): string | undefined {
  if (firstLine.startsWith('[')) return "one JSON array, not JSON Lines: convert it with jq -c '.[]'";
  return firstLine === '{' ? 'indented JSON, not JSON Lines: convert it with jq -c .' : undefined;
}
