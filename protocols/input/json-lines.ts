import { causeOf } from '../../base/errors.js';
import { isObject, parseJson } from '../../base/json.js';
import { FormatError } from '../format-error.js';
import type { InputRecord, Records } from './record.js';
import { textLines } from './text-lines.js';

/** A file whose first lines are all not even JSON objects is in another format, and is refused as a whole. */
const TRIAL_LINES = 10;
const QUOTED_CHARACTERS = 1000;

/** The objects in JSON Lines. Throws if the input is in another format. */
export async function* jsonRecords(input: AsyncIterable<Buffer>): Records {
  let strangeLines: number | undefined = 0;
  for await (const lines of textLines(input)) {
    const records: InputRecord[] = [];
    for (const line of lines) {
      // Trimming also takes the byte-order mark of a file that was joined to another.
      const text = line.text.trim();
      if (text === '' && !line.problem) continue;
      if (strangeLines !== undefined) {
        strangeLines = text.startsWith('{') && text.length > 1 ? undefined : strangeLines + 1;
        const format = strangeLines === 1 ? otherFormat(text) : undefined;
        if (format || strangeLines === TRIAL_LINES) {
          yield records;
          throw new FormatError(format ?? 'not JSON Lines: expected one JSON object on each line');
        }
      }
      records.push(line.problem ? line : jsonRecord(text, line.number));
    }
    yield records;
  }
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
