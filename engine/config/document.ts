import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from 'yaml';
import type { Alias, Document, Node, YAMLMap } from 'yaml';
import { causeOf, UsageError } from '../../base/errors.js';
import type { Place, Problems } from './problems.js';
import { maskReferences, unmaskReferences } from './references.js';
import { MAX_DEPTH, Unfolding } from './unfolding.js';

export interface Scalar {
  kind: 'scalar';
  at: Place;
  value: string | number | boolean | null;
  /** As it was written: `007` stays `007` where text is wanted. */
  text: string;
  /** The parameter that the value came from, if any. */
  parameter?: string;
  /** Every parameter whose text is part of it. */
  madeOf?: readonly string[];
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

/** What copying from a web page leaves behind. YAML's own message for these would point elsewhere. */
const PASTING_TRACES: [RegExp, string][] = [
  [/^```/m, 'a Markdown fence; remove the lines that start with ```'],
  [/\u00a0(?<=^ *(- *)?([\w-]+:)?.)/m, 'a no-break space; replace it with an ordinary one'],
];

const QUOTE_IT = 'put text or an expression that has ": " in it in single quotes';
/** In place of the library's words, by its code. */
const ADVICE: Partial<Record<string, string>> = {
  RESOURCE_EXHAUSTION: `nested more than ${MAX_DEPTH} deep`,
  MULTIPLE_DOCS: 'a second YAML document; a file holds one',
  TAG_RESOLVE_FAILED: 'a YAML tag that Weir has no use for; put text or an expression that starts with ! in quotes',
  BLOCK_AS_IMPLICIT_KEY: `a key where a value should stand; check the indentation, and ${QUOTE_IT}`,
};
const MERGE_KEY = '<<';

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
  const masked = maskReferences(text.replace(/\r(?!\n)/g, '\n'));
  // The library's search for repeated keys takes quadratic time.
  const document = parseDocument(masked, { lineCounter, prettyErrors: false, uniqueKeys: false });
  const placeOf = (offset: number): Place => {
    const { line, col } = lineCounter.linePos(offset);
    return { line: line || 1, column: col || 1 };
  };
  for (const [pattern, message] of PASTING_TRACES) {
    const offset = masked.search(pattern);
    if (offset >= 0) problems.add(placeOf(offset), message);
  }
  problems.throwIfAny();
  const [error] = [...document.errors, ...document.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')];
  if (error) problems.stop(placeOf(error.pos[0]), ADVICE[error.code] ?? error.message);
  return new DocumentReader(document, placeOf, problems).read(document.contents, { line: 1, column: 1 }, 0);
}

/** Fills in aliases and merge keys. */
class DocumentReader {
  private readonly targets = new Map<Alias, Node | undefined>();
  private readonly unfolding: Unfolding;

  constructor(
    document: Document,
    private readonly placeOf: (offset: number) => Place,
    private readonly problems: Problems,
  ) {
    this.unfolding = new Unfolding(problems);
    // In one pass: `alias.resolve` would walk the whole document for each.
    const anchors = new Map<string, Node>();
    visit(document, {
      Node: (_, node) => {
        if (isAlias(node)) this.targets.set(node, anchors.get(node.source));
        else if (node.anchor) anchors.set(node.anchor, node);
      },
    });
  }

  read(node: unknown, fallback: Place, depth: number): Value {
    const at = isNode(node) && node.range ? this.placeOf(node.range[0]) : fallback;
    this.unfolding.count(at, depth, isScalar(node) ? node.source : '');
    if (isAlias(node)) {
      const target = this.targets.get(node);
      if (!target) this.problems.add(at, `"*${node.source}" names no anchor; put text that starts with * in quotes`);
      return this.read(target, at, depth + 1);
    }
    if (isSeq(node)) return { kind: 'list', at, items: node.items.map((item) => this.read(item, at, depth + 1)) };
    if (isMap(node)) return { kind: 'map', at, entries: this.readEntries(node, at, depth + 1) };
    if (!isScalar(node) || node.value === null) return { kind: 'scalar', at: fallback, value: null, text: '' };
    const text = unmaskReferences(node.source ?? node.toString());
    const isPlain = typeof node.value === 'number' || typeof node.value === 'boolean';
    return { kind: 'scalar', at, value: isPlain ? (node.value as number | boolean) : text, text };
  }

  /** A map's own keys win over those that `<<` brings, and of those the first wins. Each stays where it is written. */
  private readEntries(map: YAMLMap, at: Place, depth: number): Entry[] {
    const written = map.items.map((pair): Entry => {
      const key = this.read(pair.key, at, depth);
      return { key: key.kind === 'scalar' ? key.text : '?', at: key.at, value: this.read(pair.value, key.at, depth) };
    });
    const keys = new Set<string>();
    for (const { key, at } of written) {
      if (keys.has(key) && key !== MERGE_KEY) this.problems.stop(at, `"${key}" is given twice`);
      keys.add(key);
    }
    const isNew = ({ key }: Entry): boolean => !keys.has(key) && Boolean(keys.add(key));
    return written.flatMap((entry) => (entry.key === MERGE_KEY ? this.mergedBy(entry).filter(isNew) : entry));
  }

  private mergedBy({ at, value }: Entry): Entry[] {
    return itemsOf(value).flatMap((item) => {
      if (item.kind === 'map') return item.entries;
      this.problems.add(at, '"<<" takes the alias of a map, or a list of them; to reuse a list, write "- *name"');
      return [];
    });
  }
}

export function isNothing(value: Value): boolean {
  return value.kind === 'scalar' && value.value === null;
}

/** A list's items. One value counts as a list of one, and nothing as an empty list. */
export function itemsOf(value: Value | undefined): Value[] {
  if (!value || isNothing(value)) return [];
  return value.kind === 'list' ? value.items : [value];
}

/** Like `itemsOf`, with the items of inner lists in their place, so that a list can take in another by its alias. */
export function flatItemsOf(value: Value | undefined): Value[] {
  return itemsOf(value).flatMap((item) => (item.kind === 'list' ? flatItemsOf(item) : item));
}

/** Top-level keys that only hold anchors, marked as in Docker Compose (`x-`) or GitLab (`.`). */
export const ANCHOR_KEY = /^([xX]-|\.)/;

export function withoutAnchorKeys(root: Value): Value {
  return root.kind === 'map' ? { ...root, entries: root.entries.filter(({ key }) => !ANCHOR_KEY.test(key)) } : root;
}
