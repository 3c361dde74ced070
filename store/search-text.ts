// Stored rows and queries must agree on all of this, so a change here needs a migration that rebuilds `_search`.

const CJK = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\u30fc]/u;
const GRAM = 3;

export function normalise(text: string): string {
  return text.toWellFormed().normalize('NFKC').toLowerCase();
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
  for (const word of new Set(wordsOf(normalised))) {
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
  // Sorted, they compress better.
  return [...tokens].sort();
}

/** The tokens that every text with this term in it has. A short term without CJK has none, and needs a scan. */
export function tokensOfTerm(term: string): string[] {
  const length = Math.min([...term].length, GRAM);
  return tokensOf(term).filter((token) => [...token].length === length);
}
