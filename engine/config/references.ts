/** Text, or what stands between `${` and `}`. */
export type Part = string | { reference: string; isEscaped: boolean };

/** Splits text at its outermost references. Braces within one may nest, as in `${env.A:-${env.B}}`. */
export function splitReferences(text: string): Part[] {
  if (!text.includes('${')) return [text];
  const parts: Part[] = [];
  let done = 0;
  for (const [open, close] of bracePairs(text)) {
    if (open < done || text[open - 1] !== '$') continue;
    const isEscaped = text[open - 2] === '$';
    parts.push(text.slice(done, open - (isEscaped ? 2 : 1)), { reference: text.slice(open + 1, close), isEscaped });
    done = close + 1;
  }
  return [...parts, text.slice(done)].filter((part) => part !== '');
}

/** The offsets of each pair of braces that stands on one line, in the order of their opening. */
function bracePairs(text: string): [number, number][] {
  const pairs: [number, number][] = [];
  const open: number[] = [];
  for (const { 0: sign, index } of text.matchAll(/[{}\n]/g)) {
    if (sign === '{') open.push(index);
    else if (sign === '\n') open.length = 0;
    else if (open.length > 0) pairs.push([open.pop() ?? 0, index]);
  }
  return pairs.sort(([a], [b]) => a - b);
}

/** YAML would take these for structure in `{ hosts: ${env.HOSTS:-a,b} }`, so Unicode's noncharacters stand in for them. */
const SIGNS = '{}[],';
const FIRST_STAND_IN = 0xfdd0;

/** Keeps every offset as it is. */
export function maskReferences(text: string): string {
  const mask = (sign: string): string => String.fromCharCode(FIRST_STAND_IN + SIGNS.indexOf(sign));
  const masked = splitReferences(text).map((part) =>
    typeof part === 'string' ? part : (part.isEscaped ? '$$' : '$') + `{${part.reference}}`.replace(/[{}[\],]/g, mask),
  );
  return masked.join('');
}

export function unmaskReferences(text: string): string {
  return text.replace(/[\ufdd0-\ufdd4]/g, (standIn) => SIGNS.charAt(standIn.charCodeAt(0) - FIRST_STAND_IN));
}
