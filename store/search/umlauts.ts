// German writes ae, oe and ue where ä, ö and ü can't be had. A name may do so and the query not, or the reverse.

const SPELT_OUT: Record<string, string> = { ä: 'ae', ö: 'oe', ü: 'ue' };
const UMLAUT_OF: Record<string, string> = { ae: 'ä', oe: 'ö', ue: 'ü' };
/** The ue of "Bauer", "neue" and "Quelle" is never an umlaut. */
const PAIR = /(ae|oe|(?<![aeq])ue)/;
/** Each pair doubles the spellings. Of more, either all are umlauts or none is. */
const MOST_PAIRS = 3;

export const withUmlautsSpeltOut = (text: string): string =>
  text.normalize('NFC').replace(/[äöü]/gi, (letter) => SPELT_OUT[letter.toLowerCase()] ?? letter);

/** The other ways to write folded words. `speltOut` are the same words, folded after `withUmlautsSpeltOut`. */
export function umlautSpellings(words: readonly string[], speltOut: readonly string[]): string[][] {
  // The pairs are at the odd places.
  const pieces = words.join(' ').split(PAIR);
  const pairs = (pieces.length - 1) / 2;
  const spelling = (isUmlaut: (pair: number) => boolean): string =>
    pieces.map((piece, place) => (place % 2 === 1 && isUmlaut(place >> 1) ? UMLAUT_OF[piece] : piece)).join('');
  const withUmlauts =
    pairs > MOST_PAIRS
      ? [spelling(() => true)]
      : Array.from({ length: 2 ** pairs }, (_, chosen) => spelling((pair) => Boolean((chosen >> pair) & 1)));
  return [speltOut.join(' '), ...withUmlauts].filter((text) => text !== words.join(' ')).map((text) => text.split(' '));
}
