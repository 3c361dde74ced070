import { html } from 'hono/html';
import { printable } from '../../base/log.js';
import { termsOf, type Filters } from '../../store/search/filters.js';
import { foldLetters } from '../../store/search/fold.js';
import { readQuery, spellingsOf } from '../../store/search/query.js';
import { normalise } from '../../store/search/text.js';

export type Markup = ReturnType<typeof html>;

const LONGEST_TEXT = 500;
/** Marking runs on the thread that a crawl uses too. */
const MOST_MARKED_TERMS = 16;
const graphemes = new Intl.Segmenter();

/** Crawled text, cut to a length that a page can bear, and without the characters that XML forbids or that hide. */
export function plain(text: string, longest = LONGEST_TEXT): string {
  const cut = text.length > longest ? `${text.slice(0, longest - 1).replace(/\p{Surrogate}$/u, '')}…` : text;
  return printable(cut.toWellFormed()).replace(/[\ufffe\uffff]/g, '\ufffd');
}

/** The spellings of a query's terms that `highlight` looks for. */
export function termsToMark({ text, match }: Pick<Filters, 'text' | 'match'>): string[] {
  const { wanted, unwanted } = readQuery(text);
  if (match === 'exact' || wanted.length + unwanted.length === 0) return termsOf(text);
  return [...new Set(wanted.flatMap((term) => [...spellingsOf(term), ...(term.isWhole ? term.words : [])]))];
}

/** Crawled text with the normalised terms marked. Its direction doesn't spread to what stands around it. */
export function highlight(text: string, terms: readonly string[] = []): Markup {
  const runs = runsOf(plain(text), terms).map(({ part, isMatch }) => (isMatch ? html`<mark>${part}</mark>` : part));
  return html`<bdi>${runs}</bdi>`;
}

/** Normalising changes lengths, so a match is traced back through the graphemes that it came from. */
export function runsOf(text: string, terms: readonly string[]): { part: string; isMatch: boolean }[] {
  if (!hasTerm(text, terms)) return [{ part: text, isMatch: false }];
  // Segmenting is slow, and ASCII needs none.
  const isAscii = /^[ -~]*$/.test(text);
  const parts = isAscii ? [...text] : Array.from(graphemes.segment(text), ({ segment }) => segment);
  const folded = parts.map(fold);
  const owners = folded.flatMap((part, index) => Array<number>(part.length).fill(index));
  const whole = folded.join('');
  const matched = new Set<number>();
  for (const term of foldedTerms(terms)) {
    for (let at = whole.indexOf(term); at >= 0; at = whole.indexOf(term, at + 1)) {
      // By the range, since an apostrophe within a match folds to nothing.
      for (let index = owners[at] ?? 0; index <= (owners[at + term.length - 1] ?? -1); index++) matched.add(index);
    }
  }
  const runs: { part: string; isMatch: boolean }[] = [];
  for (const [index, part] of parts.entries()) {
    const [last, isMatch] = [runs.at(-1), matched.has(index)];
    if (last?.isMatch === isMatch) last.part += part;
    else runs.push({ part, isMatch });
  }
  return runs;
}

function hasTerm(text: string, terms: readonly string[]): boolean {
  const folded = terms.length > 0 ? fold(text) : '';
  return foldedTerms(terms).some((term) => folded.includes(term));
}

const fold = (text: string): string => foldLetters(normalise(text));
const foldedTerms = (terms: readonly string[]): string[] => terms.slice(0, MOST_MARKED_TERMS).map(fold).filter(Boolean);

const compactFormat = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

export const number = (value: number | bigint): string => value.toLocaleString('en');
export const compact = (value: number): string => compactFormat.format(value);

export function counted(count: number | bigint, noun: string): string {
  return `${number(count)} ${noun}${Number(count) === 1 ? '' : 's'}`;
}

export const minuteOf = (iso: string): string => `${iso.slice(0, 10)} ${iso.slice(11, 16)} UTC`;

/** A path with a query, leaving out the empty values. A list repeats its name. */
export function link(path: string, values: Record<string, string | number | string[] | undefined>): string {
  const given = Object.entries(values).flatMap(([name, value]) =>
    [value].flat().flatMap((one): [string, string][] => (one ? [[name, String(one)]] : [])),
  );
  return given.length > 0 ? `${path}?${new URLSearchParams(given).toString()}` : path;
}
