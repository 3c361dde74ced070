import { stringifyJson } from '../../base/json.js';
import { unknownName } from '../../base/names.js';
import type { WeirEvent } from '../event.js';
import { expression, type Expression } from '../expression.js';

export type Escape = (text: string) => string;

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };
const entityOf = (character: string): string => ENTITIES[character] ?? character;

/** Discord and Mattermost notify everyone for these even as plain text. An invisible joiner breaks the word. */
const withoutCalls = (text: string): string => text.replace(/@(?=(?:everyone|here|channel|all)\b)/gi, '@\u2060');

/** For text that the receiver reads as markup, in which a torrent's name could hold a link or call a whole channel. */
export const ESCAPES = {
  html: (text) => text.replace(/[&<>"']/g, entityOf),
  markdown: (text) =>
    withoutCalls(text)
      .replace(/[!-/:-@[-`{-~]/g, '\\$&')
      .replace(/[\r\n]+/g, ' '),
  slack: (text) => withoutCalls(text).replace(/[&<>]/g, entityOf),
  url: (text) => encodeURIComponent(text.toWellFormed()),
} satisfies Record<string, Escape>;

const PLACEHOLDER = /\{\{(.*?)\}\}/s;
/** CEL has `||` but no single bar. */
const FILTER = /(?<!\|)\|\s*(\w+)\s*$/;

/** `{{ expression }}` or `{{ expression | escape }}`. */
export class Placeholder {
  readonly expression: Expression;
  readonly escape: Escape | undefined;

  constructor(source: string) {
    const [, name] = FILTER.exec(source) ?? [];
    this.escape = Object.entries(ESCAPES).find(([known]) => known === name?.toLowerCase())?.[1];
    if (name && !this.escape) throw new Error(unknownName('escape', name, Object.keys(ESCAPES)));
    const { data, error } = expression.safeParse(source.replace(FILTER, '').trim());
    if (!data) throw new Error(`{{${source}}}: ${error.issues[0]?.message}`);
    this.expression = data;
  }

  /** Its value with its type, unless it is escaped, which makes text of it. */
  valueFor(event: WeirEvent): unknown {
    return this.escape ? this.textFor(event) : this.expression.evaluate(event);
  }

  textFor(event: WeirEvent): string {
    const text = asText(this.expression.evaluate(event));
    return this.escape?.(text) ?? text;
  }
}

export function asText(value: unknown): string {
  return typeof value === 'string' ? value : value === null ? '' : stringifyJson(value);
}

/** The literal text and the placeholders, in order and without empty text. */
export function partsOf(text: string): (string | Placeholder)[] {
  return text.split(PLACEHOLDER).flatMap((part, index): (string | Placeholder)[] => {
    if (index % 2 === 1) return [new Placeholder(part)];
    if (part.includes('{{')) throw new Error('a {{ lacks its }}');
    return part ? [part] : [];
  });
}
