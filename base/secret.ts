import { unescape } from 'node:querystring';
import { inspect } from 'node:util';
import type { z } from 'zod';

/** Shorter parts of a URL or header are words such as "api". */
const SHORTEST_PART = 6;
/** A word, perhaps in camel case or numbered, or a number. Keys are longer and more mixed. */
const WORD = /^(\p{L}?[\p{Ll}\p{Lo}]{0,15}(\p{Lu}\p{Ll}{2,15}){0,3}\d{0,2}|\p{Lu}{1,12}|\d{1,12})$/u;
const SHORTEST_KEY = 8;

/** A value that may be a password. In a message, in JSON or in a log it reads as `shown`; only `reveal` gives it. */
export class Secret<Value = string> {
  readonly #value: Value;

  constructor(
    value: Value,
    private readonly shown = '***',
  ) {
    this.#value = value;
  }

  reveal(): Value {
    return this.#value;
  }

  toString(): string {
    return this.shown;
  }

  toJSON(): string {
    return this.shown;
  }

  [inspect.custom](): string {
    return this.shown;
  }
}

export type SecretOption<Schema extends z.ZodType> = z.ZodType<Secret<z.output<Schema>>, z.input<Schema>>;

/** An option that may hold a secret. `writeOnly` is JSON Schema's word for it, and keeps its parameters out of files. */
export function secret<Schema extends z.ZodType>(
  schema: Schema,
  show?: (value: z.output<Schema>) => string,
): SecretOption<Schema> {
  return schema.transform((value) => new Secret(value, show?.(value))).meta({ writeOnly: true });
}

/** A server's words may repeat a request. This takes out each of `secrets`, and each longer part of one. */
export function withoutSecrets(text: string, secrets: readonly string[]): string {
  const parts = secrets.flatMap((value) => value.split(/[\s/?&=;]/)).filter(({ length }) => length >= SHORTEST_PART);
  return [...secrets, ...parts].filter(Boolean).reduce((rest, one) => rest.replaceAll(one, '***'), text);
}

/** Whether a part of a URL or a body is more likely a key than words and numbers. */
export function looksRandom(value: string): boolean {
  return (
    value.length >= SHORTEST_KEY &&
    !unescape(value)
      .split(/[-_.,:+ ]/)
      .every((part) => WORD.test(part))
  );
}
