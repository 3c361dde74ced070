import { isAbsolute, sep } from 'node:path';
import { bind } from '../connection.js';

/** A comment, a string, a quoted name, a word or any other character. */
const TOKEN = /--.*|#[ !].*|\/\*[^]*?\*\/|'(?:[^'\\]|\\[^]|'')*'|"(?:[^"\\]|\\[^])*"|`(?:[^`\\]|\\[^])*`|\w+|\S/g;
const PATH_FUNCTIONS = new Set(['file', 'sqlite']);
/** After these, `file (` is a table with its columns. */
const BEFORE_TABLE_NAMES = new Set(['into', 'table', 'view', 'exists', '.']);

interface Token {
  text: string;
  start: number;
  end: number;
}

/**
 * Makes the relative paths in a statement start at `folder`. ClickHouse would start them at the working folder of the
 * process that holds the store, and has no setting for this.
 */
export function anchorPaths(sql: string, folder: string): string {
  const tokens = [...sql.matchAll(TOKEN)]
    .filter(([text]) => !/^(--|#|\/\*)/.test(text))
    .map(({ 0: text, index }) => ({ text: text.toLowerCase(), start: index, end: index + text.length }));
  const prefix = bind({ sql: '{folder:String}', params: { folder: folder.endsWith(sep) ? folder : folder + sep } });
  let anchored = '';
  let done = 0;
  for (const index of tokens.keys()) {
    for (const { start, end } of pathsAfter(tokens, index)) {
      if (start < done) continue;
      anchored += sql.slice(done, start) + anchor(sql.slice(start, end), prefix);
      done = end;
    }
  }
  return anchored + sql.slice(done);
}

/** The stretches of text that the word at `index` takes as paths. */
function pathsAfter(tokens: readonly Token[], index: number): Omit<Token, 'text'>[] {
  const [before, word, next] = [tokens[index - 1]?.text ?? '', tokens[index]?.text ?? '', tokens[index + 1]];
  if (word === 'outfile' || word === 'infile') return next && isString(next.text) ? [next] : [];
  if (!PATH_FUNCTIONS.has(word) || next?.text !== '(') return [];
  const [first = [], second = []] = argumentsFrom(tokens, index + 2);
  // The File engine takes its format first.
  const isEngine = before === '=' || before === 'engine';
  const argument = isEngine && word === 'file' && !first[0]?.text.includes('.') ? second : first;
  const [head, tail] = [argument[0], argument.at(-1)];
  if (!head || !tail) return [];
  if (head.text === '[' || (head === tail && isString(head.text))) return argument.filter(({ text }) => isString(text));
  const isNoPath = isEngine || BEFORE_TABLE_NAMES.has(before) || /^\d/.test(head.text);
  return isNoPath ? [] : [{ start: head.start, end: tail.end }];
}

function argumentsFrom(tokens: readonly Token[], start: number): Token[][] {
  const found: Token[][] = [[]];
  for (let depth = 0, at = start; at < tokens.length; at++) {
    const token = tokens[at] as Token;
    if (token.text === '(' || token.text === '[') depth++;
    if ((token.text === ')' || token.text === ']') && --depth < 0) break;
    if (token.text === ',' && depth === 0) found.push([]);
    else found.at(-1)?.push(token);
  }
  return found;
}

function anchor(path: string, prefix: string): string {
  if (!/^'(?:[^'\\]|\\[^]|'')*'$/.test(path)) return `concat(if(startsWith(${path}, '/'), '', ${prefix}), ${path})`;
  return isAbsolute(path.slice(1)) || path === "'-'" ? path : prefix.slice(0, -1) + path.slice(1);
}

function isString(text: string): boolean {
  return text.length > 1 && text.startsWith("'");
}
