// What collections say about a release besides its metadata. It is kept in a torrent's `fields`, as text.

import { isObject, parseJson } from '../../base/json.js';
import { FormatError } from '../format-error.js';

/** The catalogues whose ids are kept, each with what may stand around the digits of one. */
const ID_FORMS = {
  imdb: /^(?:\S*imdb\.com\/(?:\w\w\/)?title\/)?(?:tt)?(\d+)(?:\.0+|[/?]\S*)?$/i,
  tmdb: /^(?:\S*themoviedb\.org\/\w+\/)?(\d+)(?:\.0+|[-/?]\S*)?$/i,
  tvdb: /^(\d+)(?:\.0+)?$/,
};
export type Catalogue = keyof typeof ID_FORMS;
export const CATALOGUES = Object.keys(ID_FORMS) as Catalogue[];
const IMDB_DIGITS = 7;

/** Nothing for 0, which indexes write for a release that they have not identified. */
export function readId(catalogue: Catalogue, value: unknown): string | undefined {
  const digits = ID_FORMS[catalogue].exec(String(value).trim())?.[1]?.replace(/^0+/, '');
  if (digits === undefined) throw new FormatError('expected an id');
  if (!digits) return undefined;
  // A spreadsheet or a column of numbers drops the zeros in front.
  return catalogue === 'imdb' ? `tt${digits.padStart(IMDB_DIGITS, '0')}` : digits;
}

/** A list as JSON. It may come as one, as PostgreSQL's `{a,b}`, or as text with commas, semicolons or bars. */
export function readWords(value: unknown): string | undefined {
  const list = typeof value !== 'string' ? [value].flat() : wordsIn(value.trim());
  const words = list.map((item) => (isObject(item) ? (item.id ?? item.name) : item) ?? '');
  if (words.some((word) => typeof word === 'object')) throw new FormatError('expected a list of words');
  const distinct = [...new Set(words.map((word) => (word as string | number).toString().trim()))].filter(Boolean);
  return distinct.length > 0 ? JSON.stringify(distinct) : undefined;
}

function wordsIn(text: string): unknown[] {
  if (/^\[\s*["{]/.test(text)) return parseJson(text) as unknown[];
  const inner = /^\{(.*)\}$|^\[(.*)\]$/s.exec(text);
  if (!inner) return text.split(/[,;|]/);
  return [...(inner[1] ?? inner[2] ?? '').matchAll(/\s*(?:"([^"]*)"|'([^']*)'|([^,]+))/g)].map(
    ([, double, single, bare]) => double ?? single ?? bare,
  );
}

/** As `weir export` writes them. */
export function readFields(value: unknown): Record<string, string> {
  const map = typeof value === 'string' ? parseJson(value) : value;
  if (isObject(map) && Object.values(map).every((text) => typeof text === 'string'))
    return map as Record<string, string>;
  throw new FormatError('expected names with text');
}
