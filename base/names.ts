import { distance } from 'fastest-levenshtein';

const fold = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, '');

/** The name that `word` spells, whatever its letter case, hyphens and underscores. */
export function matchName<Name extends string>(word: string, names: readonly Name[]): Name | undefined {
  return names.find((name) => name === word) ?? names.find((name) => fold(name) === fold(word));
}

/** "unknown operator "dedup"; did you mean "dedupe"?", or the choices where none is near. */
export function unknownName(what: string, word: string, names: readonly string[]): string {
  const gap = (name: string): number => distance(fold(word), fold(name));
  const overlaps = (name: string): boolean => fold(name).includes(fold(word)) || fold(word).includes(fold(name));
  const [nearest] = names
    .filter(
      (name) => gap(name) <= Math.max(2, word.length / 3) || (word.length > 2 && name.length > 2 && overlaps(name)),
    )
    .sort((a, b) => gap(a) - gap(b));
  const advice = names.length === 0 ? 'there are none' : `choose from ${names.join(', ')}`;
  return `unknown ${what} "${word}"; ${nearest === undefined ? advice : `did you mean "${nearest}"?`}`;
}
