// Stored rows and queries must agree on all of this, so after a change here the stored rows have to be derived again.

export const CJK = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\u30fc]/u;
export const NOT_ASCII = /[^\0-\x7f]/;
export const GRAM = 3;

/** NFKC in lower case. Σ is lowered to ς at the end of a word and to σ elsewhere, so the two count as one. */
export function normalise(text: string): string {
  if (!NOT_ASCII.test(text)) return text.toLowerCase();
  // Sorting a run of accents takes time with the square of its length, so a joiner splits it, as UAX #15 advises.
  const safe = text.toWellFormed().replace(/[\p{M}\uff9e\uff9f]{30}(?=[\p{M}\uff9e\uff9f])/gu, '$&\u034f');
  return safe.normalize('NFKC').toLowerCase().replaceAll('ς', 'σ');
}

/** A query's terms, or the words of a normalised text. No term holds white space, so no token needs to. */
export function wordsOf(normalised: string): string[] {
  return normalised.split(/\s+/).filter(Boolean);
}

/**
 * The compact set: every trigram, and each shorter substring with a CJK character in it, since such words are often
 * that short. With `allUpTo`, also every substring up to that many characters.
 */
export function tokensOf(normalised: string, allUpTo = 0): string[] {
  const tokens = new Set<string>();
  const longest = Math.max(GRAM, allUpTo);
  for (const word of wordsOf(normalised)) {
    if (allUpTo === 0 && !NOT_ASCII.test(word)) {
      for (let end = GRAM; end <= word.length; end++) tokens.add(word.slice(end - GRAM, end));
      continue;
    }
    const characters = [...word];
    const mayHaveCjk = CJK.test(word);
    for (let start = 0; start < characters.length; start++) {
      let token = '';
      for (let length = 1; length <= longest && start + length <= characters.length; length++) {
        token += characters[start + length - 1];
        if (length === GRAM || length <= allUpTo || (mayHaveCjk && CJK.test(token))) tokens.add(token);
      }
    }
  }
  return [...tokens].sort();
}
