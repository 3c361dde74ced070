// Just enough reading of SQL to put a query inside another. It needs no store, and judges nothing: the guard does that.

const STRING = String.raw`'(?:[^'\\]|\\[^])*'`;
const QUOTED_NAME = String.raw`"(?:[^"\\]|\\[^])*"|\x60(?:[^\x60\\]|\\[^])*\x60`;
const COMMENT = String.raw`--.*|/\*[^]*?\*/`;
const QUOTED_OR_COMMENT = new RegExp(`${STRING}|${QUOTED_NAME}|${COMMENT}`, 'g');
/** A name where a table's may stand, and any database before it. */
const TABLE_NAME = new RegExp(
  String.raw`((?:\b(?:FROM|JOIN|IN)\b|,)[\s(]*)(?:["\x60]?(?:weir|public)["\x60]?\.)?(\w+|${QUOTED_NAME})|${QUOTED_OR_COMMENT.source}`,
  'gi',
);

/** With spaces in place of comments, and of strings if asked, so that each other character keeps its place. */
export function blanked(query: string, alsoStrings = false): string {
  return query.replace(QUOTED_OR_COMMENT, (text) =>
    /^[-/]/.test(text) || (alsoStrings && text.startsWith("'")) ? ' '.repeat(text.length) : text,
  );
}

/** A query as it can stand inside another, if a new line follows it. */
export function withoutSemicolon(query: string): string {
  const code = blanked(query);
  let end = code.length;
  while (/[\s;]/.test(code[end - 1] ?? '')) end--;
  const semicolon = code.indexOf(';', end);
  return (semicolon < 0 ? query : query.slice(0, semicolon)).trim();
}

/** The names that may be of views which the query reads. */
export function namesReadBy(query: string): string[] {
  const names = [...blanked(query).matchAll(TABLE_NAME)].flatMap(
    ([, , name]) => name?.replace(/^["`]|["`]$/g, '') ?? [],
  );
  return [...new Set(names)];
}

export function withoutDatabases(query: string): string {
  return query.replace(TABLE_NAME, (text, before?: string, name?: string) => (name ? `${before}${name}` : text));
}

/** Puts SQL in place of each `{name}` that `values` has. */
export function fillIn(query: string, values: Record<string, string>): string {
  const placeholder = new RegExp(String.raw`\{(${Object.keys(values).join('|')})\}|${QUOTED_OR_COMMENT.source}`, 'g');
  return query.replace(placeholder, (text, name?: string) => (name ? (values[name] ?? text) : text));
}
