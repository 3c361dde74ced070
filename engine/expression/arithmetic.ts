import { Environment } from '@marcbachmann/cel-js';
import { add, divide, isNumeric, multiply, remainder, subtract, type Numeric } from '../../base/numbers.js';

type Operation = (a: unknown, b: unknown) => unknown;

const plainCel = new Environment({ unlistedVariablesAreDyn: true });

/** Numbers are worked out exactly. Text, lists and times, and the complaint about anything else, are CEL's own. */
function operation(sign: string, onNumbers: (a: Numeric, b: Numeric) => Numeric): Operation {
  const onOthers = plainCel.parse(`a ${sign} b`);
  return (a, b) => {
    if (isNumeric(a) && isNumeric(b)) return onNumbers(a, b);
    return a === null || b === null ? null : (onOthers({ a, b }) as unknown);
  };
}

/** By sign, the functions that a translated expression calls in place of CEL's operators. */
export const OPERATIONS: Record<string, { name: string; work: Operation }> = {
  '+': { name: 'add', work: operation('+', add) },
  '-': { name: 'subtract', work: operation('-', subtract) },
  '*': { name: 'multiply', work: operation('*', multiply) },
  '/': { name: 'divide', work: operation('/', divide) },
  '%': { name: 'remainder', work: operation('%', remainder) },
};

export function sum(items: readonly unknown[]): Numeric {
  if (!items.every(isNumeric)) throw new TypeError('sum() takes a list of numbers');
  return items.reduce(add, 0);
}
