import { isUtf8 } from 'node:buffer';
import { causeOf } from '../../base/errors.js';
import { isObject, parseJson } from '../../base/json.js';
import { FormatError } from '../../protocols/format-error.js';
import { decodeWhole } from '../../protocols/input/decode.js';

/** The objects in a body: one, a list of them, or one on each line. Throws a `FormatError` that names the place. */
export function objectsIn(body: Buffer, contentType: string): Record<string, unknown>[] {
  const charset = /charset\s*=\s*"?([\w-]+)/i.exec(contentType)?.[1];
  const bytes = decodeWhole(body, charset);
  if (!isUtf8(bytes)) throw new FormatError('the body is not UTF-8; name its charset in Content-Type');
  return valuesIn(bytes.toString().trim()).map((value, index) => {
    if (isObject(value)) return value;
    throw new FormatError(`row ${index + 1}: expected a JSON object`);
  });
}

function valuesIn(text: string): unknown[] {
  // Within one JSON value, a comma would stand between two objects.
  const isLines = text.startsWith('{') && /\}[ \t\r]*\n\s*\{/.test(text);
  const parse = (json: string, place: string): unknown => {
    try {
      return parseJson(json);
    } catch (error) {
      throw new FormatError(`${place} is not JSON: ${causeOf(error)}`);
    }
  };
  if (!isLines) return [parse(text, 'the body')].flat();
  return text.split('\n').flatMap((line, index) => (line.trim() ? [parse(line, `line ${index + 1}`)] : []));
}
