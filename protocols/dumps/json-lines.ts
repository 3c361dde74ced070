import { isUtf8 } from 'node:buffer';
import { causeOf } from '../../base/errors.js';
import { FormatError } from '../format-error.js';
import { completedIn, MAX_LINE_BYTES, splitLines, type Line } from './lines.js';
import { isObject, type DumpRecord } from './record.js';

/** A file whose first lines are all not even JSON objects is in another format, and is refused as a whole. */
const TRIAL_LINES = 10;
/** Each takes far more memory once parsed than its two bytes. The largest real torrents have 170,000 files. */
const MAX_CONTAINERS = 1_000_000;
const MAX_VALUES = 8_000_000;
const QUOTED_CHARACTERS = 1000;
const [QUOTE, BACKSLASH, COMMA, BRACE, BRACKET] = Buffer.from('"\\,{[');

/** The objects in JSON Lines, a batch for each chunk. Throws if the input is in another format. */
export async function* jsonRecords(input: AsyncIterable<Buffer>): AsyncIterable<DumpRecord[]> {
  let number = 0;
  let strangeLines: number | undefined = 0;
  for await (const [first, rest] of completedIn(input)) {
    const records: DumpRecord[] = [];
    for (const line of decoded(first).concat(rest ? decoded(rest) : [])) {
      number++;
      // Trimming takes a byte order mark and a carriage return too.
      const text = line?.toString().trim();
      if (text === '') continue;
      if (strangeLines !== undefined) {
        strangeLines = text?.startsWith('{') && text.length > 1 ? undefined : strangeLines + 1;
        const format = strangeLines === 1 ? otherFormat(text ?? '') : undefined;
        if (format || strangeLines === TRIAL_LINES) {
          yield records;
          throw new FormatError(format ?? 'not JSON Lines: expected one JSON object on each line');
        }
      }
      records.push(recordOf(line, text ?? '', number));
    }
    yield records;
  }
}

/** Lines as text, which is quickest made of many at once. A line that is not UTF-8 stays as it is. */
function decoded(lines: Line): (string | Line)[] {
  if (!lines) return [undefined];
  if (isUtf8(lines)) return lines.toString().split('\n');
  return splitLines(lines).map((line) => (isUtf8(line) ? line.toString() : line));
}

function recordOf(line: string | Line, text: string, number: number): DumpRecord {
  if (!line) return { number, text, problem: `a line may take up to ${MAX_LINE_BYTES / 2 ** 20} MiB` };
  if (typeof line !== 'string') return { number, text, problem: 'not UTF-8: save the file in that encoding' };
  try {
    return { number, text, values: parseObject(text) };
  } catch (error) {
    return {
      number,
      text: error instanceof RangeError ? text.slice(0, QUOTED_CHARACTERS) : text,
      problem: text.includes('}\r{')
        ? 'its lines end in a carriage return alone: save it with LF or CRLF'
        : causeOf(error),
    };
  }
}

export function parseObject(text: string): Record<string, unknown> {
  const json = parseBounded(text);
  if (!isObject(json)) throw new FormatError('expected one JSON object on each line');
  return json;
}

/** `JSON.parse`, for text that might unfold into gigabytes. */
export function parseBounded(text: string): unknown {
  if (text.length > MAX_CONTAINERS) refuseCrowded(text);
  return JSON.parse(text);
}

function refuseCrowded(text: string): void {
  let [containers, values, isInString] = [0, 0, false];
  for (let at = 0; at < text.length && containers <= MAX_CONTAINERS && values <= MAX_VALUES; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) isInString = !isInString;
    else if (isInString) at += code === BACKSLASH ? 1 : 0;
    else if (code === COMMA) values++;
    else if (code === BRACE || code === BRACKET) containers++;
  }
  if (containers > MAX_CONTAINERS || values > MAX_VALUES) {
    const [most, mostValues] = [MAX_CONTAINERS, MAX_VALUES].map((limit) => limit.toLocaleString('en'));
    throw new RangeError(`a row may hold up to ${most} objects and lists, and ${mostValues} values`);
  }
}

function otherFormat(firstLine: string): string | undefined {
  if (firstLine.includes('\0')) return 'not UTF-8 text: it may be UTF-16, or compressed but not named *.gz';
  if (firstLine.startsWith('[')) return "one JSON array, not JSON Lines: convert it with jq -c '.[]'";
  return firstLine === '{' ? 'indented JSON, not JSON Lines: convert it with jq -c .' : undefined;
}
