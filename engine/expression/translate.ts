import type { ASTNode } from '@marcbachmann/cel-js';
import { unknownName } from '../../base/names.js';
import { duration } from '../../base/quantities.js';
import { OPERATIONS } from './arithmetic.js';
import { keyIn, language, OWN, patternOf } from './language.js';

/** A field beside the text that an expression compares it with. */
export interface Comparison {
  field: string;
  value: string;
}

/** Functions whose first argument names a variable for the others. */
const BINDERS = new Set(['all', 'exists', 'exists_one', 'filter', 'map', 'bind']);
const REPLACED = new Set(['int', 'matches', 'timestamp']);
const MAY_GIVE_LONG = new Set(['int', 'min', 'max', 'sum']);
const functions = language.getDefinitions().functions.filter(({ name }) => !name.endsWith(OWN));
const functionNames = [...new Set([...functions.map(({ name }) => name), 'field'])];

/** The variable that holds an expression's nth field. Fields can't go by their names: CEL keeps `type` and others. */
export const variableOf = (index: number): string => `field${index}`;

/**
 * Writes a parsed expression out again as strict CEL. CEL keeps whole and fractional numbers apart, and fails on what
 * is missing. In the translation the two mix, and what is missing is null.
 */
export class Translation {
  readonly text: string;
  readonly fields: string[] = [];
  /** Those of `fields` that it asks for with `has`, so their absence is no mistake. */
  readonly optional = new Set<string>();
  readonly comparisons: Comparison[] = [];
  private readonly bound: string[] = [];

  constructor(
    root: ASTNode,
    /** To have its types checked, it must read members and use operators as CEL does, with every number a double. */
    private readonly purpose: 'run' | 'check',
    /** Whether to take `a.b` as one field, and not as a member of `a`. */
    private readonly isField: (path: string) => boolean = () => true,
  ) {
    this.text = this.write(root);
  }

  private write(node: ASTNode): string {
    const field = this.fieldNamedBy(node);
    if (field !== undefined) {
      if (!this.fields.includes(field)) this.fields.push(field);
      return variableOf(this.fields.indexOf(field));
    }
    switch (node.op) {
      case 'value':
        return this.literal(node);
      case 'id':
        return `bound_${node.args}`;
      case '.':
      case '.?':
        return this.member(node.args[0], `.${node.args[1]}`, JSON.stringify(node.args[1]));
      case '[]':
      case '[?]': {
        const key = this.write(node.args[1]);
        return this.member(node.args[0], `[dyn(${key})]`, key);
      }
      case 'call':
        return this.call(node.args[0], undefined, node.args[1]);
      case 'rcall':
        return this.call(...node.args);
      case 'list':
        return `[${node.args.map((item) => this.write(item)).join(', ')}]`;
      case 'map':
        return `{${node.args.map((entry) => entry.map((part) => this.write(part)).join(': ')).join(', ')}}`;
      case '?:':
        return `(${this.write(node.args[0])} ? ${this.write(node.args[1])} : ${this.write(node.args[2])})`;
      case '!_':
      case '-_':
        return `(${node.op[0]}${this.write(node.args)})`;
      default:
        return this.binary(node.op, ...node.args);
    }
  }

  private literal({ args: value, input, start, end }: ASTNode & { op: 'value' }): string {
    // Only as `dyn` may it stand beside any type, as in `found ? name : null`.
    if (value === null) return 'dyn(null)';
    const plain: unknown = value.valueOf();
    if (typeof plain !== 'bigint') return input.slice(start, end);
    return this.purpose === 'run' && !Number.isSafeInteger(Number(plain)) ? `dyn(${plain})` : `${plain}.0`;
  }

  private pathOf(node: ASTNode): string | undefined {
    if (node.op === 'id') return this.bound.includes(node.args) ? undefined : node.args;
    const start = node.op === '.' ? this.pathOf(node.args[0]) : undefined;
    return start && `${start}.${(node as ASTNode & { op: '.' }).args[1]}`;
  }

  /** A bare name, a path such as `req.path`, or `field("any name")`. */
  private fieldNamedBy(node: ASTNode): string | undefined {
    const path = this.pathOf(node);
    if (path !== undefined) return node.op === 'id' || this.isField(path) ? path : undefined;
    if (node.op !== 'call' || node.args[0] !== 'field') return undefined;
    const [name, surplus] = node.args[1].map(textOf);
    if (name === undefined || surplus !== undefined) throw new SyntaxError("field() takes a field's name in quotes");
    return name;
  }

  private member(whole: ASTNode, access: string, key: string): string {
    return this.purpose === 'check' ? this.write(whole) + access : `item${OWN}(${this.write(whole)}, ${key})`;
  }

  private binary(operator: string, left: ASTNode, right: ASTNode): string {
    if (operator === 'in' && right.op === 'list') for (const item of right.args) this.noteComparison(left, item);
    if (operator === '==' || operator === '!=') {
      this.noteComparison(left, right);
      this.noteComparison(right, left);
      if (left.op === 'call' && left.args[0] === 'type' && right.op === 'id') {
        return `(${this.write(left)} ${operator} ${/^(u?int|number)$/.test(right.args) ? 'double' : right.args})`;
      }
    }
    const operation = this.purpose === 'run' ? OPERATIONS[operator] : undefined;
    if (operation) return `${operation.name}${OWN}(${this.write(left)}, ${this.write(right)})`;
    // A long chain such as `a || b || …` must not become as many levels of brackets.
    const start = left.op === operator ? this.write(left).slice(1, -1) : this.write(left);
    return `(${start} ${operator} ${this.write(right)})`;
  }

  private noteComparison(one: ASTNode, other: ASTNode): void {
    const [field, value] = [this.fieldNamedBy(one), textOf(other)];
    if (field !== undefined && value !== undefined) this.comparisons.push({ field, value });
  }

  private call(name: string, receiver: ASTNode | undefined, args: ASTNode[]): string {
    if (!functionNames.includes(name)) throw new SyntaxError(unknownName('function', name, functionNames));
    const [first] = args;
    if (name === 'has' && first && !receiver) {
      this.optional.add(this.fieldNamedBy(first) ?? '');
      return `(${this.write(first)} != dyn(null))`;
    }
    if (name === 'hmac' && !receiver) return this.hmac(args);
    if (name === 'type' && first && !receiver) return `type(rounded${OWN}(${this.write(first)}))`;
    if (BINDERS.has(name) && receiver && first?.op === 'id')
      return this.binder(name, receiver, first.args, args.slice(1));
    const literal = first && textOf(first);
    if ((name === 'matches' || name === 'capture') && literal !== undefined) patternOf(literal);
    // CEL's own has no unit for days.
    const milliseconds = name === 'duration' ? duration.safeParse(literal).data : undefined;
    if (milliseconds !== undefined) return `duration("${milliseconds}ms")`;

    const overloads = functions.filter(
      (one) => one.name === name && one.params.length === args.length && !REPLACED.has(name),
    );
    const written = args.map((argument, index) => {
      const takesWhole = overloads.length > 0 && overloads.every(({ params }) => params[index]?.type === 'int');
      if (!takesWhole) return this.write(argument);
      return argument.op === 'value' && typeof argument.args === 'bigint'
        ? String(argument.args)
        : `int(${this.write(argument)})`;
    });
    const call = `${receiver ? `${this.write(receiver)}.` : ''}${name}${REPLACED.has(name) ? OWN : ''}(${written.join(', ')})`;
    // A wrong constant, such as timestamp("yesterday"), should fail now and not once for each event.
    if (!receiver && args.every(({ op }) => op === 'value')) language.evaluate(call);
    if (overloads.some(({ returnType }) => /^u?int$/.test(returnType))) {
      return name === 'uint' && this.purpose === 'run' ? `dyn(int${OWN}(string(${call})))` : `double(${call})`;
    }
    // What these give as a double may be a long whole number, so its type is to be looked at.
    return this.purpose === 'run' && MAY_GIVE_LONG.has(name) ? `dyn(${call})` : call;
  }

  private hmac([value, key, surplus]: ASTNode[]): string {
    const [variable] = key?.op === 'call' && key.args[0] === 'env' ? key.args[1].map(textOf) : [];
    if (!value || !variable || surplus) {
      throw new SyntaxError('hmac() takes a value and the name of its key, as in hmac(user, env("HASH_KEY"))');
    }
    keyIn(variable);
    return `hmac(${this.write(value)}, ${JSON.stringify(variable)})`;
  }

  private binder(name: string, receiver: ASTNode, variable: string, args: ASTNode[]): string {
    const isBind = name === 'bind';
    const start = isBind ? 'cel' : this.write(receiver);
    const outside = args.splice(0, isBind ? 1 : 0).map((argument) => this.write(argument));
    this.bound.push(variable);
    const inside = args.map((argument) => this.write(argument));
    this.bound.pop();
    return `${start}.${name}(${[`bound_${variable}`, ...outside, ...inside].join(', ')})`;
  }
}

function textOf(node: ASTNode): string | undefined {
  return node.op === 'value' && typeof node.args === 'string' ? node.args : undefined;
}
