import { unescape } from 'node:querystring';
import { looksRandom } from '../../base/secret.js';
import { contentOf, PageError, type Reply } from './reply.js';

const PLACEHOLDER = 'weir-key-';
const ANY_PLACEHOLDER = new RegExp(`${PLACEHOLDER}(\\d+)x`, 'g');
const NAMES_A_KEY = /(key|token|secret|pass|password|passwd|pwd|auth|sig|signature|session|sid|jwt)$/i;

interface Key {
  /** As the template spells it. */
  value: string;
  pattern: RegExp;
}

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/**
 * The API keys in a site's URL templates. A crawl knows only a placeholder for each: the key is put in as a request
 * leaves, and taken out of the reply. So no saved page, recording, event or message can hold it.
 */
export class UrlKeys {
  private readonly keys: Key[] = [];

  /** `names` are users' names, which may look like keys. */
  constructor(templates: readonly string[] = [], names: readonly string[] = []) {
    const isFixed = (value: string): boolean =>
      value !== '' && !/\{user\}/i.test(value) && !names.some((name) => name.toLowerCase() === value.toLowerCase());
    for (const template of templates) {
      const [, path = '', query = ''] = /^[^/]*\/\/[^/?#]*([^?#]*)\??([^#]*)/.exec(template) ?? [];
      for (const part of path.split('/')) {
        if (isFixed(part) && looksRandom(part))
          this.add(part, '', path.includes(`${part}/`) ? '(?=\\\\?/|%2[Ff])' : '');
      }
      for (const pair of query.split('&')) {
        const [, name = '', value = ''] = /^(?:([^=]*)=)?(.*)$/s.exec(pair) ?? [];
        const isNamed = NAMES_A_KEY.test(name);
        if (!isFixed(value) || !(isNamed || looksRandom(value))) continue;
        // A value that could also be part of a page's text counts only behind its name.
        const isUnmistakable = !name || (isNamed && looksRandom(value));
        this.add(value, isUnmistakable ? '' : `(?<=${escaped(name)}(?:=|%3[Dd]|\\\\u003[Dd]))`, '');
      }
    }
  }

  /** Whether the text has a placeholder. */
  static isIn(text: string): boolean {
    return text.includes(PLACEHOLDER);
  }

  hide(text: string): string {
    return this.keys.reduce((rest, { pattern }, index) => rest.replace(pattern, `${PLACEHOLDER}${index}x`), text);
  }

  reveal(url: URL): URL {
    if (this.keys.length === 0) return url;
    return new URL(url.origin + this.withKeys(url.pathname + url.search));
  }

  /** APIs repeat the key in their links to further pages. */
  hideIn(reply: Reply, maxBytes: number): Reply {
    return this.rewrite(reply, maxBytes, (text) => this.hide(text));
  }

  /** A recorded reply as it came. */
  revealIn(reply: Reply, maxBytes: number): Reply {
    return this.rewrite(reply, maxBytes, (text) => this.withKeys(text));
  }

  private withKeys(text: string): string {
    return text.replace(ANY_PLACEHOLDER, (whole, index: string) => this.keys[Number(index)]?.value ?? whole);
  }

  private rewrite(reply: Reply, maxBytes: number, change: (text: string) => string): Reply {
    if (this.keys.length === 0) return reply;
    const headers = { ...reply.headers };
    for (const [name, value = ''] of Object.entries(headers)) {
      headers[name] = typeof value === 'string' ? change(value) : value.map(change);
    }
    try {
      const content = contentOf(reply, maxBytes).toString('latin1');
      const changed = change(content);
      if (changed === content) return { ...reply, headers };
      delete headers['content-encoding'];
      return { ...reply, headers, body: Buffer.from(changed, 'latin1') };
    } catch (error) {
      // Whoever reads the page meets the same fault, and reports it.
      if (error instanceof PageError) return { ...reply, headers };
      throw error;
    }
  }

  private add(value: string, before: string, after: string): void {
    if (this.keys.some((key) => key.value === value && key.pattern.source.startsWith(before))) return;
    const plain = unescape(value);
    const spellings = [...new Set([value, plain, encodeURIComponent(plain), encodeURIComponent(value)])];
    const pattern = new RegExp(`${before}(?:${spellings.map(escaped).join('|')})(?![\\w-])${after}`, 'g');
    this.keys.push({ value, pattern });
  }
}
