import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { shipped } from '../package-root.js';
import { normalise } from '../store/search/text.js';

/** Comma-separated entries: those that leave no doubt, and those that ordinary titles have too. */
interface Entries {
  certain: string;
  possible: string;
}

/** The shape of `blocklists/abuse.yaml`. */
export interface Vocabulary {
  sexual: Entries;
  minor: Entries;
  age: Entries;
  harmless: string;
}

const CJK = '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}';
/** CJK is written without spaces, so each of its characters is a word. A number stays with the letters behind it. */
const WORD = new RegExp(`[${CJK}]|\\d{1,20}[^\\P{L}${CJK}]{0,50}|[^\\P{L}${CJK}]{1,50}`, 'gu');
/** Two doubtful words count only if at most two others stand between them. Two CJK characters count as one. */
const BETWEEN = '(?: [^ ]+| [^ ] [^ ]){0,2} \\d*';
/** Not an episode's number, as in S01E12. */
const UNDER_18 = '(?<= )(?<!\\de )(?:1[0-7]|[1-9])';

/** Of one text, and of a torrent's paths together once they are normalised, which can make them 18 times as long. */
const [LONGEST_TEXT, MOST_CHARACTERS] = [100_000, 4_000_000];

/** Finds names that join a sexual term with a word or an age that means a minor. */
export class AbuseWords {
  private readonly sexual: RegExp;
  private readonly certainlySexual: RegExp;
  private readonly minor: RegExp;
  private readonly certainlyMinor: RegExp;
  private readonly sideBySide: RegExp;
  private readonly harmless: RegExp;

  constructor({ sexual, minor, age, harmless }: Vocabulary) {
    const anySexual = anyWord(`${sexual.certain},${sexual.possible}`);
    const anyMinor = `(?:${anyWord(`${minor.certain},${minor.possible}`)}|${anyAge(`${age.certain},${age.possible}`)})`;
    this.sexual = new RegExp(anySexual);
    this.certainlySexual = new RegExp(anyWord(sexual.certain));
    this.minor = new RegExp(anyMinor);
    this.certainlyMinor = new RegExp(`${anyWord(minor.certain)}|${anyAge(age.certain)}`);
    this.sideBySide = new RegExp(`${anySexual}${BETWEEN}${anyMinor}|${anyMinor}${BETWEEN}${anySexual}`);
    this.harmless = new RegExp(anyWord(harmless), 'g');
  }

  /** A torrent's name is the folder of its paths, so a clear mark of a minor in one joins a sexual term in the other. */
  matches(name: string, paths: readonly string[] = []): boolean {
    const named = spaced(name);
    if (paths.length === 0 && !this.sexual.test(named)) return false;
    const folder = this.withoutHarmless(named);
    const isFolderSexual = this.sexual.test(folder);
    const isFolderMinor = this.certainlyMinor.test(folder);
    if (isFolderSexual && this.namesMinor(folder)) return true;
    let characters = 0;
    return paths.some((path) => {
      if (characters > MOST_CHARACTERS) return false;
      const words = spaced(path);
      characters += Math.max(words.length, path.length);
      if (isFolderSexual && this.certainlyMinor.test(words)) return true;
      if (!this.sexual.test(words)) return false;
      const text = this.withoutHarmless(words);
      return this.sexual.test(text) && (isFolderMinor || this.namesMinor(text));
    });
  }

  /** For a text that has a sexual term. */
  private namesMinor(text: string): boolean {
    if (this.certainlyMinor.test(text)) return true;
    return this.certainlySexual.test(text) ? this.minor.test(text) : this.sideBySide.test(text);
  }

  private withoutHarmless(text: string): string {
    return text.replace(this.harmless, '-');
  }
}

let shippedWords: AbuseWords | undefined;

/** The list `builtin:abuse`. */
export function builtInAbuseWords(): AbuseWords {
  return (shippedWords ??= new AbuseWords(
    parse(readFileSync(shipped('blocklists', 'abuse.yaml'), 'utf8')) as Vocabulary,
  ));
}

/** Each word between two spaces. Patterns on that need no Unicode classes, which are slow to compile. */
const spaced = (text: string): string => ` ${normalise(text.slice(0, LONGEST_TEXT)).match(WORD)?.join(' ') ?? ''} `;

const patternOf = (entry: string): string =>
  entry
    .split('*')
    .map((part) => spaced(part).trim())
    .join('[^ ]* ')
    .trim();

const anyWord = (list: string): string => `(?<=[ \\d])(?:${list.split(',').map(patternOf).join('|')})(?= )`;

function anyAge(list: string): string {
  const units = list.split(',').map((unit) => (unit.includes('+') ? '' : ' ?') + patternOf(unit));
  return `${UNDER_18}(?:${units.join('|')})(?= )`;
}
