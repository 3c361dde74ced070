import { distance } from 'fastest-levenshtein';

const fold = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, '');
const sorted = (name: string): string => [...name].sort().join('');

/** The name that `word` spells, whatever its letter case, hyphens and underscores. */
export function matchName<Name extends string>(word: string, names: readonly Name[]): Name | undefined {
  return names.find((name) => name === word) ?? names.find((name) => fold(name) === fold(word));
}

/** The name that `word` is most likely a slip for: one letter in three is wrong, or one is most of the other. */
export function nearestName(word: string, names: readonly string[]): string | undefined {
  const typed = fold(word);
  const candidates = names.flatMap((name) => {
    const known = fold(name);
    const edits = distance(typed, known);
    const [shorter, longer] = typed.length < known.length ? [typed, known] : [known, typed];
    // Two letters that change places are two edits, but one slip.
    const slips = edits === 2 && sorted(typed) === sorted(known) ? 1 : edits;
    const isPart =
      (shorter.length > 2 || edits === 1) && shorter.length * 2 >= longer.length && longer.includes(shorter);
    return slips <= longer.length / 3 || isPart ? { name, slips } : [];
  });
  return candidates.sort((a, b) => a.slips - b.slips)[0]?.name;
}

/** "unknown operator "dedup"; did you mean "dedupe"?", or the choices where none is near. */
export function unknownName(what: string, word: string, names: readonly string[]): string {
  const nearest = nearestName(word, names);
  const advice = names.length === 0 ? 'there are none' : `choose from ${names.join(', ')}`;
  return `unknown ${what} "${word}"; ${nearest === undefined ? advice : `did you mean "${nearest}"?`}`;
}
