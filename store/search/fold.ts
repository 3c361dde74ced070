// What best match takes to be the same text. Stored rows and queries must agree on it, as on search-text.ts.

import traditionalPairs from 'opencc-js/dict/TSCharacters';
import { normalise, NOT_ASCII } from './text.js';

/** Letters that Unicode doesn't split into a plain letter and an accent. */
const PLAIN_PAIRS = 'ß ss|æ ae|œ oe|ø o|ł l|đ d|ð d|þ th|ħ h|ı i';
// By single characters: converting whole phrases would fold a fragment differently from the name that it is part of.
const PLAIN_OF = new Map(
  `${PLAIN_PAIRS}|${traditionalPairs}`.split('|').map((pair) => pair.split(' ', 2) as [string, string]),
);
const MAY_HAVE_PLAIN = /[ßæœøłđðþħı\p{Script=Han}]/gu;

/** Accents, Hebrew and Arabic vowel points, and variation selectors. Й is a letter of its own, unlike ё. */
const ACCENTS = /(?<!и)\u0306|[\u0300-\u0305\u0307-\u036f]|[\u0591-\u05bd]|[\u064b-\u065f]|[\ufe00-\ufe0f]/g;
const APOSTROPHES = /['`‘’ʼʻ′]/g;
/** A sign that ends a word is part of it, as in C++ and C#. Between words it separates them. */
const WORD = /[\p{L}\p{N}\p{M}]+(?:[+#]+(?![+#\p{L}\p{N}]))?|\p{Emoji_Presentation}/gu;

/** Normalised text without accents and apostrophes, in simplified Chinese, and with "and" for "&". */
export function foldLetters(normalised: string): string {
  const text = normalised.replace(APOSTROPHES, '').replaceAll('&', ' and ');
  if (!NOT_ASCII.test(text)) return text;
  const unaccented = text.normalize('NFD').replace(ACCENTS, '').normalize('NFC');
  return unaccented.replace(MAY_HAVE_PLAIN, (letter) => PLAIN_OF.get(letter) ?? letter);
}

export function foldedWords(text: string): string[] {
  // NFKC would turn these into letters, or a space and an accent.
  const plain = text.replace(/[™´]/g, '');
  return foldLetters(normalise(plain)).match(WORD) ?? [];
}

/** Words as they are stored: each between two spaces, so that a whole word is a substring too. */
export const spaced = (words: readonly string[]): string => ` ${words.join(' ')} `;
