import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { isAlias, isMap, isScalar, isSeq, LineCounter, parseDocument, type Node } from 'yaml';
import { causeOf, UsageError } from '../../base/errors.js';
import type { Place, Problems } from './problems.js';

export interface Scalar {
  kind: 'scalar';
  at: Place;
  value: string | number | boolean | null;
  /** As it was written: `007` stays `007` where text is wanted. */
  text: string;
  /** The parameter that the value came from, if any. */
  parameter?: string;
  /** It stands for a reference whose mistake is already reported. */
  isBroken?: boolean;
}

export interface Entry {
  key: string;
  at: Place;
  value: Value;
}

/** YAML with the place of every key and value. */
export type Value = Scalar | { kind: 'list'; at: Place; items: Value[] } | { kind: 'map'; at: Place; entries: Entry[] };

const MAX_FILE_BYTES = 2 ** 20;
/** Aliases can unfold a small file without end. */
const MAX_VALUES = 200_000;
const MAX_DEPTH = 64;
/** YAML would read the braces of `{ port: ${port} }` as a nested map, so two private-use characters stand in. */
const [OPEN, CLOSE] = ['\ue000', '\ue001'];

/** What copying from a web page leaves behind. YAML's own message for these would point elsewhere. */
const PASTING_TRACES: [RegExp, string][] = [
  [/^```/m, 'a Markdown fence; remove the lines that start with ```'],
  [/\u00a0(?<=^ *(- *)?([\w-]+:)?.)/m, 'a no-break space; replace it with an ordinary one'],
];

export async function readYamlFile(file: string): Promise<string> {
  const bytes = await buffer(createReadStream(file, { end: MAX_FILE_BYTES })).catch((error: unknown) => {
    throw new UsageError(`${file}: ${causeOf(error)}`);
  });
  if (bytes.length > MAX_FILE_BYTES) throw new UsageError(`${file}: it is larger than 1 MiB`);
  if (bytes.includes(0)) throw new UsageError(`${file}: it is not UTF-8 text; if it is UTF-16, save it as UTF-8`);
  return new TextDecoder().decode(bytes);
}

/** Throws at once on a syntax error, since nothing after one can be trusted. */
export function parseYaml(text: string, problems: Problems): Value {
  const lineCounter = new LineCounter();
  const masked = text.replace(/\r(?!\n)/g, '\n').replace(/\$\{([^{}\n]*)\}/g, `$$${OPEN}$1${CLOSE}`);
  const document = parseDocument(masked, { lineCounter, prettyErrors: false });
  const placeOf = (offset: number): Place => {
    const { line, col } = lineCounter.linePos(offset);
    return { line: line || 1, column: col || 1 };
  };
  for (const [pattern, message] of PASTING_TRACES) {
    const offset = masked.search(pattern);
    if (offset >= 0) problems.add(placeOf(offset), message);
  }
  problems.throwIfAny();
  for (const { code, pos, message } of document.errors.slice(0, 1)) {
    problems.add(placeOf(pos[0]), code === 'MULTIPLE_DOCS' ? 'a second YAML document; a file holds one' : message);
  }
  problems.throwIfAny();

  let values = 0;
  const convert = (node: unknown, fallback: Place, depth: number): Value => {
    const offset = (node as Node | null)?.range?.[0];
    const at = offset === undefined ? fallback : placeOf(offset);
    if (++values > MAX_VALUES || depth > MAX_DEPTH) {
      problems.add(at, `more than ${MAX_VALUES} values, or nested more than ${MAX_DEPTH} deep`);
      problems.throwIfAny();
    }
    if (isAlias(node)) {
      const target = node.resolve(document);
      if (!target) problems.add(at, `"*${node.source}" names no anchor; put text that starts with * in quotes`);
      return convert(target, at, depth + 1);
    }
    if (isSeq(node)) return { kind: 'list', at, items: node.items.map((item) => convert(item, at, depth + 1)) };
    if (isMap(node)) {
      const entries = node.items.map((pair): Entry => {
        const key = convert(pair.key, at, depth + 1);
        return {
          key: key.kind === 'scalar' ? key.text : '?',
          at: key.at,
          value: convert(pair.value, key.at, depth + 1),
        };
      });
      return { kind: 'map', at, entries };
    }
    if (!isScalar(node) || node.value === null) return { kind: 'scalar', at: fallback, value: null, text: '' };
    const text = (node.source ?? node.toString()).replaceAll(OPEN, '{').replaceAll(CLOSE, '}');
    const isPlain = typeof node.value === 'number' || typeof node.value === 'boolean';
    return { kind: 'scalar', at, value: isPlain ? (node.value as number | boolean) : text, text };
  };
  return convert(document.contents, { line: 1, column: 1 }, 0);
}

export function isNothing(value: Value): boolean {
  return value.kind === 'scalar' && value.value === null;
}

/** A list's items. One value counts as a list of one, and nothing as an empty list. */
export function itemsOf(value: Value | undefined): Value[] {
  if (!value || isNothing(value)) return [];
  return value.kind === 'list' ? value.items : [value];
}
