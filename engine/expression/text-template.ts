import { z } from 'zod';
import { causeOf } from '../../base/errors.js';
import type { OptionProblem } from '../component.js';
import type { WeirEvent } from '../event.js';
import type { Expression } from '../expression.js';
import { checkAddresses, type Incoming } from '../known-fields.js';
import { partsOf, type Placeholder } from './placeholders.js';

/** Text with `{{ expression }}` in it. */
export class TextTemplate {
  readonly parts: readonly (string | Placeholder)[];
  readonly expressions: readonly Expression[];

  /** Throws with the mistake in words. */
  constructor(readonly source: string) {
    this.parts = partsOf(source);
    this.expressions = this.parts.flatMap((part) => (typeof part === 'string' ? [] : part.expression));
  }

  textFor(event: WeirEvent): string {
    return this.parts.map((part) => (typeof part === 'string' ? part : part.textFor(event))).join('');
  }
}

/** For an option. */
export const textTemplate = z.string().transform((source, context) => {
  try {
    return new TextTemplate(source);
  } catch (error) {
    context.addIssue(causeOf(error));
    return z.NEVER;
  }
});

/** The mistakes in the expressions that a sink has under the option at `path`. */
export function checkExpressions(
  sink: string,
  expressions: readonly Expression[],
  { incoming, path, keepsAddresses }: { incoming: Incoming; path: OptionProblem['path']; keepsAddresses: boolean },
): OptionProblem[] {
  return expressions.flatMap((expression) => [
    ...expression.check(incoming).problems.map((message) => ({ path, message })),
    ...(keepsAddresses ? [] : checkAddresses(sink, expression.fields, incoming, () => path)),
  ]);
}
