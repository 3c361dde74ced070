import { hash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { causeOf, UsageError } from '../base/errors.js';
import { matchName, unknownName } from '../base/names.js';
import { compilePattern } from '../base/pattern.js';
import { shipped } from '../package-root.js';
import { parseMagnetOrHash } from '../protocols/magnet.js';
import { isAdult } from '../protocols/release-names/classify.js';
import { normalise } from '../store/search/text.js';
import { builtInAbuseWords } from './abuse-words.js';

const MAX_FILE_MIB = 128;
const MAX_PATTERNS = 1000;
const MAX_PHRASE_WORDS = 64;
/** CJK is written without spaces, so each of its characters is a word. Dots, hyphens and underscores only separate. */
const WORD = /(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}])[\p{L}\p{N}\p{M}])+|[^\s._-]/gu;

const BUILT_IN = ['abuse', 'fakes', 'adult'] as const;
export const ABUSE_RULE = 'builtin:abuse';
const ADULT_RULE = 'builtin:adult';

export interface Judged {
  hashes: readonly string[];
  name: string;
  paths: readonly string[];
  /** As a dump stated it. */
  content?: string | undefined;
}

/** Hashes, whole words or phrases, and /patterns/, one a line. */
export class BlockList {
  readonly hashes = new Set<string>();
  private readonly phrases = new Set<string>();
  private readonly beginnings = new Set<string>();
  private readonly patterns = new Map<string, (text: string) => boolean>();
  /** The built-in lists that are code, by their rules' names. */
  private readonly judges = new Map<string, (torrent: Judged) => boolean>();

  get hasTextRules(): boolean {
    return this.judges.size + this.phrases.size + this.patterns.size > 0;
  }

  get blocksAbuse(): boolean {
    return this.judges.has(ABUSE_RULE);
  }

  /** Short, lasting names of the rules, to note which one blocked a torrent. A hash is its own name. */
  ruleIds(): Set<string> {
    const rules = [...this.phrases, ...this.patterns.keys(), ...this.judges.keys()];
    return new Set([...this.hashes, ...rules.map(ruleId)]);
  }

  /** Adds a file's rules, or those that Weir has under `builtin:NAME`. */
  add(name: string): void {
    const word = /^built-?in:(.*)$/i.exec(name)?.[1];
    if (word === undefined) return this.addFile(name);
    const builtIn = matchName(word, BUILT_IN);
    if (!builtIn) throw new UsageError(unknownName('built-in list', word, BUILT_IN));
    if (builtIn === 'fakes') return this.addFile(shipped('blocklists', 'fakes.txt'));
    if (builtIn === 'abuse') this.judges.set(ABUSE_RULE, ({ name, paths }) => builtInAbuseWords().matches(name, paths));
    else this.judges.set(ADULT_RULE, ({ name, paths, content }) => content === 'adult' || isAdult(name, paths));
  }

  private addFile(file: string): void {
    let text: string;
    try {
      if (statSync(file).size > MAX_FILE_MIB * 2 ** 20) throw new Error(`it is larger than ${MAX_FILE_MIB} MiB`);
      text = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
      if (text.includes('\0')) throw new TypeError('UTF-16');
    } catch (error) {
      throw new UsageError(
        `${file}: ${error instanceof TypeError ? 'it is not UTF-8 text; save it as UTF-8' : causeOf(error)}`,
      );
    }
    text.split(/\r\n|\r|\n/).forEach((line, index) => {
      try {
        this.addLine(line.trim());
      } catch (error) {
        throw new UsageError(`${file}:${index + 1}:1: ${causeOf(error)}`);
      }
    });
  }

  /** The id of a rule that blocks this torrent. */
  ruleFor(torrent: Judged): string | undefined {
    const { hashes, name, paths } = torrent;
    const listed = hashes.find((one) => this.hashes.has(one));
    if (listed !== undefined || !this.hasTextRules) return listed;
    for (const [rule, blocks] of this.judges) if (blocks(torrent)) return ruleId(rule);
    if (this.phrases.size + this.patterns.size === 0) return undefined;
    for (const text of [name, ...paths]) {
      const normalised = normalise(text);
      const rule = this.phraseIn(normalised) ?? [...this.patterns].find(([, matches]) => matches(normalised))?.[0];
      if (rule !== undefined) return ruleId(rule);
    }
    return undefined;
  }

  private addLine(line: string): void {
    if (line.startsWith('/')) {
      const [, source] = /^\/(.+?)\/i?(\s+#.*)?$/.exec(line) ?? [];
      if (source === undefined) throw new Error('a pattern ends with "/"');
      if (this.patterns.size === MAX_PATTERNS) throw new Error(`more than ${MAX_PATTERNS} patterns`);
      this.patterns.set(`/${source}/`, compilePattern(source));
      return;
    }
    const entry = line.replace(/(^|\s)#.*/, '').trim();
    const infohash = parseMagnetOrHash(entry);
    if (infohash) return void this.hashes.add(infohash);
    if (/^(magnet:|[0-9a-f]{30,}(\W|$))/i.test(entry)) {
      throw new Error(
        'not a valid hash or magnet link; a hash has 40 or 64 hex digits, and a remark after it starts with #',
      );
    }
    const words = normalise(entry).match(WORD) ?? [];
    if (words.length > MAX_PHRASE_WORDS) throw new Error(`a phrase of more than ${MAX_PHRASE_WORDS} words`);
    words.forEach((_, index) => this.beginnings.add(words.slice(0, index + 1).join(' ')));
    if (words.length > 0) this.phrases.add(words.join(' '));
  }

  private phraseIn(normalised: string): string | undefined {
    const words = (this.phrases.size > 0 && normalised.match(WORD)) || [];
    for (let start = 0; start < words.length; start++) {
      for (
        let end = start + 1, phrase = words[start] ?? '';
        this.beginnings.has(phrase);
        phrase += ` ${words[end++] ?? ''}`
      ) {
        if (this.phrases.has(phrase)) return phrase;
      }
    }
    return undefined;
  }
}

function ruleId(rule: string): string {
  return hash('sha256', rule).slice(0, 12);
}
