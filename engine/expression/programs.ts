import type { ParseResult } from '@marcbachmann/cel-js';
import { language, TRANSLATED } from './language.js';
import { variableOf } from './translate.js';

const TYPES = ['dyn', 'string', 'double', 'bool'];
/** Past this many mixes of types, or of fields, the untyped program runs. */
const [MAX_PROGRAMS, MAX_TYPED_FIELDS] = [16, 15];
const untypedRunner = language.clone(TRANSLATED);

/** A translated expression, once for each mix of types that its fields come in. Known types spare a search at each step. */
export class Programs {
  readonly untyped: ParseResult;
  private readonly byMix = new Map<number, ParseResult>();

  /** Throws if no types could make sense of it. */
  constructor(
    private readonly text: string,
    private readonly fieldCount: number,
  ) {
    this.untyped = untypedRunner.parse(text);
    const { error } = this.untyped.check();
    if (error) throw error;
  }

  /** `mix` comes from `withTypeOf`, for each field in order. */
  for(mix: number): ParseResult {
    const known = this.byMix.get(mix);
    if (known) return known;
    if (this.byMix.size === MAX_PROGRAMS || this.fieldCount > MAX_TYPED_FIELDS) return this.untyped;
    const runner = language.clone(TRANSLATED);
    for (let index = this.fieldCount - 1, rest = mix; index >= 0; index--, rest >>= 2) {
      runner.registerVariable(variableOf(index), TYPES[rest & 3] ?? 'dyn');
    }
    const typed = runner.parse(this.text);
    // The types may clash only in a part that these events never reach.
    const program = typed.check().valid ? typed : this.untyped;
    this.byMix.set(mix, program);
    return program;
  }
}

export function withTypeOf(mix: number, value: unknown): number {
  return (
    (mix << 2) | (typeof value === 'string' ? 1 : typeof value === 'number' ? 2 : typeof value === 'boolean' ? 3 : 0)
  );
}
