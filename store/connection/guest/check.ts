// The guest's role and `readonly` stop writes, URLs and other tables. Embedded ClickHouse exempts four things from
// both: the function `file`, INTO OUTFILE, a subquery's SETTINGS, and the `system` tables. Each has to be named in the
// statement, so the statement is read with ClickHouse's own parser and lexer, and every name in it is judged.
// A server has no such role, so there the names also have to keep a guest out of private tables and other databases.

import { withoutWrapper } from '../embedded/free-sql.js';
import { QueryError, selectRows, type Connection } from '../connection.js';
import { CATALOGUE_DATABASE, GUEST_DATABASE } from './role.js';
import { CATALOGUES } from './views.js';

export const ACCESS_DENIED = 497;

const FORMAT_CLAUSE = / FORMAT (?!ASC$|DESC$)(\w+)$/;
const READING_VERBS = ['select', 'with', '(', 'describe', 'exists'];
/** Other forms of SHOW paste their arguments into a query that is not seen here. */
const LISTING = new RegExp(
  String.raw`^SHOW (?<full>FULL )?(?<temporary>TEMPORARY )?(?<listed>DATABASES|TABLES)(?: FROM ${GUEST_DATABASE})?(?<like> (?:NOT )?I?LIKE '(?:[^'\\]|\\.)*')?$`,
);
/** All that a table of literal values is made of. */
const LITERAL_PARTS = /^('.*'|\d[\d.]*|true|false|null|[(),-])$/s;
/** They tell nothing about the store or the machine. Clients read them to complete names. */
const PLAIN_SYSTEM_TABLES = wordsOf(`one numbers settings functions table_functions table_engines data_type_families
  aggregate_function_combinators formats keywords time_zones`);
/** Others read files, or take text that is run as SQL. */
const TABLE_FUNCTIONS = wordsOf('numbers generate_series generateSeries');
/** ClickHouse's categories of functions that only compute. One that a later version adds is closed until it is listed. */
const PURE_CATEGORIES = `Aggregate Functions, Arithmetic, Arrays, Bit, Bitmap, Comparison, Conditional, Dates and Times,
  Distance, Encoding, Encryption, Financial, Geo, Hash, IP Address, JSON, Logical, Map, Mathematical, Null,
  Random Number, Rounding, String, String Replacement, String Search, String Splitting, Time Series, Time Window, Tuple,
  Type Conversion, URL, UUID`.split(/,\s+/);
const HARMLESS_OTHERS = wordsOf(`bar byteSize caseWithExpression countDigits currentDatabase currentSchemas currentUser
  defaultValueOfArgumentType digits displayName finalizeAggregation formatReadableDecimalSize formatReadableQuantity
  formatReadableSize formatReadableTimeDelta getSetting identity ignore initializeAggregation materialize nested
  parseReadableSize parseTimeDelta revision rowNumberInAllBlocks throwIf toTypeName transform uptime variantElement
  variantType version`);

/** As ClickHouse's lexer gives it. */
interface Token {
  type: string;
  /** In lower case and, for a name, without its quotes. */
  text: string;
  written: string;
}

export interface CheckedStatement {
  /** ClickHouse's rendering of the statement, less its FORMAT clause. It is what was judged, so it is what must be run. */
  sql: string;
  /** From that clause. */
  format: string | undefined;
}

/** Of a statement's names, those that stand for something closed. */
type ClosedNames = Record<'functions' | 'tableFunctions' | 'tables' | 'databases', string[]>;

/** Throws unless `given` is one statement that a guest may run. */
export async function checkStatement(
  connection: Connection,
  given: string,
  { signal, isEmbedded }: { signal: AbortSignal | undefined; isEmbedded: boolean },
): Promise<CheckedStatement> {
  const all = await tokensOf(connection, given, signal);
  const tokens = all.filter(({ type }) => type !== 'Whitespace' && type !== 'Comment');
  const rendered = (): CheckedStatement => {
    const rendering = all.map(({ written }) => written).join('');
    return { sql: rendering.replace(FORMAT_CLAUSE, ''), format: FORMAT_CLAUSE.exec(rendering)?.[1] };
  };
  const listed = LISTING.exec(rendered().sql)?.groups;
  if (listed) return { ...rendered(), sql: listing(listed, isEmbedded) };
  if (!READING_VERBS.includes(tokens[0]?.text ?? '') && !/^SHOW CREATE (TABLE|VIEW) /.test(rendered().sql))
    refuse('only SELECT, DESCRIBE, EXISTS, SHOW TABLES, SHOW DATABASES and SHOW CREATE TABLE are taken');
  const closed = await closedNames(connection, tokens, signal);
  const catalogues = isEmbedded ? Object.keys(CATALOGUES) : [];
  for (const [index, token] of tokens.entries()) {
    const { type, text } = token;
    const at = (offset: number): string => tokens[index + offset]?.text ?? '';
    if (type === 'Semicolon' || (text === 'parallel' && at(1) === 'with')) refuse('only one statement is taken');
    if (!isName(token)) continue;
    // An escape could spell any name, and a parameter of this type could stand for any.
    if (text.includes('\\')) refuse("a name can't hold a backslash");
    if (text === 'identifier' && at(-1) === ':') refuse("a parameter can't be an Identifier");
    if (text === 'outfile') refuse('"INTO OUTFILE" is not taken');
    if (text === 'settings' && at(-2) !== 'system') refuse('"SETTINGS" is not taken');
    if (text === 'system') {
      const open = [...PLAIN_SYSTEM_TABLES, ...catalogues];
      if (at(1) !== '.' || !open.includes(at(2)))
        refuse(`of the tables in "system", only these can be read: ${open.join(', ')}`);
      if (catalogues.includes(at(2))) token.written = CATALOGUE_DATABASE;
    }
    // Even without brackets, since `arrayMap(file, paths)` calls it too.
    if (closed.functions.includes(text))
      refuse(`"${text}" is the name of a function that is closed, wherever it stands`);
    if (closed.tableFunctions.includes(text) && at(1) === '(' && !isLiteralTable(tokens, index))
      refuse(`the table function "${text}" is closed`);
    if (closed.tables.includes(text)) refuse(`the table "${text}" is private`);
    if (!isEmbedded && closed.databases.includes(text) && at(1) === '.') refuse(`the database "${text}" is closed`);
  }
  return rendered();
}

function listing({ full, temporary, listed, like }: Record<string, string | undefined>, isEmbedded: boolean): string {
  const tables = isEmbedded
    ? `${CATALOGUE_DATABASE}.tables`
    : "(SELECT name, engine FROM system.tables WHERE database = currentDatabase() AND NOT match(name, '^[_.]'))";
  const from = listed === 'TABLES' ? tables : '(SELECT currentDatabase() AS name)';
  const condition = temporary ? '0' : like ? `name${like}` : '1';
  return `SELECT name${full && listed === 'TABLES' ? ', engine' : ''} FROM ${from} WHERE ${condition} ORDER BY name`;
}

/**
 * The JDBC driver lists its types with `VALUES((a, b), …)`. A text as the first argument would declare columns, whose
 * defaults are SQL, so the first has to be a tuple.
 */
function isLiteralTable(tokens: readonly Token[], start: number): boolean {
  const at = (offset: number): string => tokens[start + offset]?.text ?? '';
  if (at(0) !== 'values' || at(2) !== '(' || at(3) === '(' || at(4) !== ',') return false;
  for (let [offset, depth] = [2, 1]; depth > 0; offset++) {
    if (tokens[start + offset]?.type === 'QuotedIdentifier' || !LITERAL_PARTS.test(at(offset))) return false;
    depth += Number(at(offset) === '(') - Number(at(offset) === ')');
  }
  return true;
}

/** The tokens of ClickHouse's own rendering of the statement. */
async function tokensOf(connection: Connection, given: string, signal: AbortSignal | undefined): Promise<Token[]> {
  const [row] = await selectRows<{ tokens: [string, string][]; isText: 0 | 1 }>(connection, {
    sql: `WITH formatQuerySingleLine({given:String}) AS sql SELECT isValidUTF8(sql) AS isText,
            arrayMap(token -> [toString(token.3), substring(sql, token.1 + 1, token.2 - token.1)], tokenizeQuery(sql)) AS tokens`,
    params: { given },
    interactive: true,
    signal,
  }).catch(withoutWrapper);
  if (!row?.isText) refuse('text must be UTF-8; write other bytes with unhex()');
  return row.tokens.map(([type, written]) => ({
    type,
    written,
    text: (type === 'QuotedIdentifier' ? written.slice(1, -1) : written).toLowerCase(),
  }));
}

/** Asked each time, since the owner may have made a function meanwhile. Those have no category. */
async function closedNames(
  connection: Connection,
  tokens: readonly Token[],
  signal: AbortSignal | undefined,
): Promise<ClosedNames> {
  const names = [...new Set(tokens.filter(isName).map(({ text }) => text))];
  const named = (catalogue: string, condition: string): string =>
    `(SELECT groupArray(lowerUTF8(name)) FROM system.${catalogue}
      WHERE has({names:Array(String)}, lowerUTF8(name)) AND ${condition})`;
  const [row] = await selectRows<ClosedNames>(connection, {
    sql: `SELECT
            ${named('table_functions', 'NOT has({tables:Array(String)}, lower(name))')} AS tableFunctions,
            ${named('tables', "database = currentDatabase() AND match(name, '^[_.]')")} AS tables,
            ${named('databases', "name NOT IN (currentDatabase(), 'system')")} AS databases,
            groupArrayIf(name, categories IN {pure:Array(String)} OR has({others:Array(String)}, lower(name))) AS open,
            arrayFilter(entry -> NOT has(open, entry.2), groupArrayIf((lowerUTF8(name), if(alias_to = '', name, alias_to)),
              has({names:Array(String)}, lowerUTF8(name)))).1 AS functions
          FROM system.functions`,
    params: { names, tables: TABLE_FUNCTIONS, pure: PURE_CATEGORIES, others: HARMLESS_OTHERS },
    interactive: true,
    signal,
  });
  return row ?? { functions: names, tableFunctions: names, tables: names, databases: names };
}

function isName(token: Token | undefined): boolean {
  return token?.type === 'BareWord' || token?.type === 'QuotedIdentifier';
}

function wordsOf(list: string): string[] {
  return list.toLowerCase().split(/\s+/);
}

export function refuse(cause: string): never {
  throw new QueryError(`SQL from a page or a port only reads Weir's views: ${cause}. (ACCESS_DENIED)`, ACCESS_DENIED);
}
