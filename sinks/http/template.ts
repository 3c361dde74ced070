import { causeOf } from '../../base/errors.js';
import { stringifyJson } from '../../base/json.js';
import type { WeirEvent } from '../../engine/event.js';
import type { Expression } from '../../engine/expression.js';
import { asText, ESCAPES, partsOf, Placeholder, type Escape } from '../../engine/expression/placeholders.js';

type Render<Result> = (event: WeirEvent) => Result;

export const JSON_TYPE = 'application/json';
const TEXT_TYPE = 'text/plain; charset=utf-8';
const IS_JSON = /^[^;]*[/+-](nd)?json\s*(;|$)/i;
const IS_FORM = /^application\/x-www-form-urlencoded\b/i;
/** An object, or a list of objects or strings. "[new] {{ name }}" is neither. */
const STARTS_AS_JSON = /^\s*(\[\s*)?\{(?!\{)|^\s*\[\s*"/;

const inJsonString: Escape = (text) => stringifyJson(text).slice(1, -1);

/** A request's body, made from one event. Whatever a value holds, it can't change the body's structure. */
export class BodyTemplate {
  readonly contentType: string;
  readonly expressions: Expression[] = [];
  readonly render: Render<string>;

  /** Throws with the mistake in words. */
  constructor(body: unknown, contentType?: string) {
    const isText = typeof body === 'string';
    this.contentType = contentType ?? (!isText || STARTS_AS_JSON.test(body) ? JSON_TYPE : TEXT_TYPE);
    if (!isText) this.render = this.structured(body);
    else if (IS_JSON.test(this.contentType)) this.render = this.jsonText(body);
    else this.render = joined(this.partsOf(body), escapeFor(this.contentType));
  }

  private partsOf(text: string): (string | Placeholder)[] {
    const parts = partsOf(text);
    for (const part of parts) if (part instanceof Placeholder) this.expressions.push(part.expression);
    return parts;
  }

  private structured(body: unknown): Render<string> {
    const render = this.value(body);
    if (IS_JSON.test(this.contentType)) return (event) => stringifyJson(render(event));
    if (!IS_FORM.test(this.contentType) || Array.isArray(body)) {
      throw new Error(`a map is sent as JSON or as a form, and a list as JSON; for ${this.contentType}, write text`);
    }
    return (event) =>
      Object.entries(render(event) as object)
        .map((pair) => pair.map((part) => ESCAPES.url(asText(part))).join('='))
        .join('&');
  }

  private value(template: unknown): Render<unknown> {
    if (typeof template === 'string') {
      const parts = this.partsOf(template);
      const [first] = parts;
      return parts.length === 1 && first instanceof Placeholder ? (event) => first.valueFor(event) : joined(parts);
    }
    if (typeof template !== 'object' || template === null) return () => template;
    const inner = Object.entries(template).map(([name, item]) => [name, this.value(item)] as const);
    if (Array.isArray(template)) return (event) => inner.map(([, render]) => render(event));
    // This is all that YAML leaves of a bare {{ name }}.
    if (inner.length === 0) throw new Error("put a value that starts with {{ in quotes, as in text: '{{ name }}'");
    return (event) => Object.fromEntries(inner.map(([name, render]) => [name, render(event)]));
  }

  /** Within quotes a placeholder is part of that string, and outside them a JSON value of its own. */
  private jsonText(text: string): Render<string> {
    let isInString = false;
    let skeleton = '';
    const renders = this.partsOf(text).map((part): Render<string> => {
      skeleton += typeof part === 'string' ? part : isInString ? '?' : 'null';
      if (typeof part !== 'string') {
        return isInString
          ? (event) => inJsonString(part.textFor(event))
          : (event) => stringifyJson(part.valueFor(event));
      }
      for (const [mark] of part.matchAll(/\\.|"/gs)) if (mark === '"') isInString = !isInString;
      return () => part;
    });
    try {
      JSON.parse(skeleton);
    } catch (error) {
      throw new Error(`it is not JSON (${causeOf(error)}); for plain text, set the header Content-Type to text/plain`);
    }
    return (event) => renders.map((render) => render(event)).join('');
  }
}

function joined(parts: readonly (string | Placeholder)[], escape?: Escape): Render<string> {
  const textOf = (part: Placeholder, event: WeirEvent): string =>
    escape && escape !== part.escape ? escape(part.textFor(event)) : part.textFor(event);
  return (event) => parts.map((part) => (typeof part === 'string' ? part : textOf(part, event))).join('');
}

function escapeFor(contentType: string): Escape | undefined {
  if (/^text\/plain\b/i.test(contentType)) return undefined;
  if (/^text\/markdown\b/i.test(contentType)) return ESCAPES.markdown;
  if (/^[^;]*[/+](html|xml)\b/i.test(contentType)) return ESCAPES.html;
  if (IS_FORM.test(contentType)) return ESCAPES.url;
  throw new Error(
    `values can be escaped for JSON, a form, HTML, XML, Markdown and plain text, but not for ${contentType}`,
  );
}
