// What the text of a query tells without a store, for a pipeline's check.

const TOKEN = /--.*|#[ !].*|\/\*[^]*?\*\/|'(?:\\[^]|''|[^'\\])*'|`[^`]*`|"[^"]*"|\w+|\S/g;
const COMMENT = /^(--|#|\/\*)/;
const NAME = /^(?:([a-z_]\w*)|`([^`\\]*)`|"([^"\\]*)")$/i;
const END_OF_LIST = /^(FROM|WHERE|UNION|INTERSECT|ORDER|LIMIT|SETTINGS|;)$/i;

const tokensOf = (sql: string): string[] => (sql.match(TOKEN) ?? []).filter((token) => !COMMENT.test(token));

export const isSelect = (sql: string): boolean => /^(SELECT|WITH|FROM|\()$/i.test(tokensOf(sql)[0] ?? '');

/** The names of a query's columns. Undefined unless each is a plain column or has `AS name`. */
export function selectedColumns(sql: string): string[] | undefined {
  const items: string[][] = [];
  let depth = 0;
  for (const token of tokensOf(sql)) {
    const item = items.at(-1);
    // A keyword can be a name too.
    const isName = /^(AS|\.)$/i.test(item?.at(-1) ?? '');
    if (depth === 0 && item && !isName && END_OF_LIST.test(token)) break;
    if (depth === 0 && (item ? token === ',' : /^SELECT$/i.test(token))) items.push([]);
    else if (depth === 0) item?.push(token);
    if ('([{'.includes(token)) depth++;
    if (')]}'.includes(token)) depth--;
  }
  if (items[0]?.[0]?.toUpperCase() === 'DISTINCT') items[0].shift();
  const names = items.map(nameOf);
  return names.length > 0 && names.every((name) => name !== undefined) ? names : undefined;
}

function nameOf(item: readonly string[]): string | undefined {
  // The columns of a tuple or a `*` get names that only the store knows.
  if (item.some((token) => /^(untuple|COLUMNS)$/i.test(token))) return undefined;
  const isNamed = item.length === 1 || item.at(-2)?.toUpperCase() === 'AS';
  return isNamed
    ? NAME.exec(item.at(-1) ?? '')
        ?.slice(1)
        .find(Boolean)
    : undefined;
}
