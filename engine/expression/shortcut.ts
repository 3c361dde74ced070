import type { ASTNode } from '@marcbachmann/cel-js';
import type { WeirEvent } from '../event.js';

/** Undefined means that only the library can tell, as for a list, a time or a clash of types. */
type Plain = string | number | boolean | null | undefined;
export type Shortcut = (event: WeirEvent) => Plain;
type Readers = ReadonlyMap<string, (event: WeirEvent) => unknown>;

const onNumbers =
  (work: (a: number, b: number) => Plain) =>
  (left: Shortcut, right: Shortcut): Shortcut =>
  (event) => {
    const a = left(event);
    const b = right(event);
    return typeof a === 'number' && typeof b === 'number' ? work(a, b) : undefined;
  };

const onTexts =
  (work: (a: string, b: string) => Plain) =>
  (left: Shortcut, right: Shortcut): Shortcut =>
  (event) => {
    const a = left(event);
    const b = right(event);
    return typeof a === 'string' && typeof b === 'string' ? work(a, b) : undefined;
  };

const onText =
  (work: (text: string) => Plain) =>
  (only: Shortcut): Shortcut =>
  (event) => {
    const text = only(event);
    return typeof text === 'string' ? work(text) : undefined;
  };

const equality =
  (isEqual: boolean) =>
  (left: Shortcut, right: Shortcut): Shortcut =>
  (event) => {
    const a = left(event);
    const b = right(event);
    return a === undefined || b === undefined ? undefined : (a === b) === isEqual;
  };

/** `decisive` is the value of the left side that makes the right one needless. */
const logic =
  (decisive: boolean) =>
  (left: Shortcut, right: Shortcut): Shortcut =>
  (event) => {
    const a = left(event);
    const value = a === !decisive ? right(event) : a;
    return typeof value === 'boolean' ? value : undefined;
  };

/** By operator, or by a function's name and the number of its operands, its receiver included. */
const STEPS: Record<string, (...operands: Shortcut[]) => Shortcut> = {
  '==': equality(true),
  '!=': equality(false),
  '&&': logic(false),
  '||': logic(true),
  '<': onNumbers((a, b) => a < b),
  '<=': onNumbers((a, b) => a <= b),
  '>': onNumbers((a, b) => a > b),
  '>=': onNumbers((a, b) => a >= b),
  '-': onNumbers((a, b) => a - b),
  '*': onNumbers((a, b) => a * b),
  '/': onNumbers((a, b) => a / b),
  '%': onNumbers((a, b) => a % b),
  '+': (left, right) => (event) => {
    const a = left(event);
    const b = right(event);
    if (typeof a === 'number' && typeof b === 'number') return a + b;
    return typeof a === 'string' && typeof b === 'string' ? a + b : undefined;
  },
  '!_': (only) => (event) => {
    const value = only(event);
    return typeof value === 'boolean' ? !value : undefined;
  },
  '-_': (only) => (event) => {
    const value = only(event);
    return typeof value === 'number' ? -value : undefined;
  },
  '?:': (condition, then, otherwise) => (event) => {
    const isMet = condition(event);
    return isMet === true ? then(event) : isMet === false ? otherwise(event) : undefined;
  },
  'dyn/1': (only) => only,
  'lower/1': onText((text) => text.toLowerCase()),
  'upper/1': onText((text) => text.toUpperCase()),
  'contains/2': onTexts((text, part) => text.includes(part)),
  'startsWith/2': onTexts((text, part) => text.startsWith(part)),
  'endsWith/2': onTexts((text, part) => text.endsWith(part)),
  'substring/3': (whole, from, to) => (event) => {
    const text = whole(event);
    const start = from(event);
    const end = to(event);
    if (typeof text !== 'string' || typeof start !== 'number' || typeof end !== 'number') return undefined;
    return start <= end && end <= text.length ? text.substring(start, end) : undefined;
  },
};

/**
 * Most expressions only compare and combine a few numbers and texts, which plain closures do several times faster than
 * the library's interpreter. `node` is of a translated expression. One that does anything else has no shortcut.
 */
export function shortcutFor(node: ASTNode, readers: Readers): Shortcut | undefined {
  if (node.op === 'value') {
    // A translation keeps a number whole only where a function needs it so, and never writes a negative one.
    const value = plain(typeof node.args === 'bigint' ? Number(node.args) : node.args);
    return value === undefined ? undefined : () => value;
  }
  if (node.op === 'id') {
    const read = readers.get(node.args);
    return read && ((event) => plain(read(event) ?? null));
  }
  const [name, operands] = partsOf(node);
  const step = STEPS[name];
  const parts = step ? operands.map((operand) => shortcutFor(operand, readers)) : [];
  return parts.every((part) => part !== undefined) ? step?.(...parts) : undefined;
}

function partsOf(node: ASTNode): [string, ASTNode[]] {
  if (node.op !== 'call' && node.op !== 'rcall') return [node.op, [node.args].flat() as ASTNode[]];
  const [name, ...rest] = node.args;
  const operands = rest.flat();
  return [`${name}/${operands.length}`, operands];
}

function plain(value: unknown): Plain {
  const isPlain = typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
  return isPlain || value === null ? value : undefined;
}
