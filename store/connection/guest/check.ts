// The guest's role and `readonly` stop writes, URLs and other tables. Embedded ClickHouse exempts four things from
// both: the function `file`, INTO OUTFILE, a subquery's SETTINGS, and the `system` tables. Each has to be named in the
// statement, so the statement is read with ClickHouse's own parser and lexer, and every name in it is judged.

import { withoutWrapper } from '../embedded/free-sql.js';
import { QueryError, selectRows, type Connection } from '../connection.js';
import { GUEST_DATABASE } from './role.js';

export const ACCESS_DENIED = 497;

const FORMAT_CLAUSE = / FORMAT (?!ASC$|DESC$)(\w+)$/;
const READING_VERBS = ['select', 'with', '(', 'describe', 'exists'];
/** Other forms of SHOW paste their arguments into a query that is not seen here. */
const LISTINGS = ['SHOW DATABASES', 'SHOW TABLES', `SHOW TABLES FROM ${GUEST_DATABASE}`];
/** What clients read to list columns and complete names. ClickHouse shows a guest only the guest's tables there. */
const SYSTEM_TABLES = wordsOf(`one numbers databases tables columns settings functions table_functions
  data_type_families aggregate_function_combinators formats keywords time_zones`);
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

/** As ClickHouse's lexer gives it. A name is in lower case and without its quotes. */
interface Token {
  type: string;
  text: string;
}

export interface CheckedStatement {
  /** ClickHouse's rendering of the statement, less its FORMAT clause. It is what was judged, so it is what must be run. */
  sql: string;
  /** From that clause. */
  format: string | undefined;
}

/** Throws unless `given` is one statement that a guest may run. */
export async function checkStatement(
  connection: Connection,
  given: string,
  signal: AbortSignal,
): Promise<CheckedStatement> {
  const { rendering, tokens } = await parse(connection, given, signal);
  const [sql, format] = [rendering.replace(FORMAT_CLAUSE, ''), FORMAT_CLAUSE.exec(rendering)?.[1]];
  if (!LISTINGS.includes(sql) && !READING_VERBS.includes(tokens[0]?.text ?? ''))
    refuse('only SELECT, DESCRIBE, EXISTS, SHOW TABLES and SHOW DATABASES are taken');
  const closed = await closedFunctions(connection, tokens, signal);
  for (const [index, token] of tokens.entries()) {
    const { type, text } = token;
    const at = (offset: number): string => tokens[index + offset]?.text ?? '';
    if (type === 'Semicolon' || (text === 'parallel' && at(1) === 'with')) refuse('only one statement is taken');
    if (!isName(token)) continue;
    // An escape could spell any name, and a parameter of this type could stand for any.
    if (text.includes('\\')) refuse("a name can't hold a backslash");
    if (text === 'identifier' && at(-1) === ':') refuse("a parameter can't be an Identifier");
    if (text === 'outfile') refuse('INTO OUTFILE is not taken');
    if (text === 'settings' && at(-2) !== 'system') refuse('SETTINGS is not taken');
    if (text === 'system' && !(at(1) === '.' && SYSTEM_TABLES.includes(at(2))))
      refuse(`of the system tables, only these can be read: ${SYSTEM_TABLES.join(', ')}`);
    // Even without brackets, since `arrayMap(file, paths)` calls it too.
    if (closed.functions.includes(text))
      refuse(`"${text}" is the name of a function that is closed, wherever it stands`);
    if (closed.tables.includes(text) && at(1) === '(') refuse(`the table function "${text}" is closed`);
  }
  return { sql, format };
}

async function parse(
  connection: Connection,
  given: string,
  signal: AbortSignal,
): Promise<{ rendering: string; tokens: Token[] }> {
  const [row] = await selectRows<{ sql: string; tokens: [string, string][]; isText: 0 | 1 }>(connection, {
    sql: `SELECT formatQuerySingleLine({given:String}) AS sql, isValidUTF8(sql) AS isText,
            arrayMap(token -> [toString(token.3), substring(sql, token.1 + 1, token.2 - token.1)], tokenizeQuery(sql)) AS tokens`,
    params: { given },
    interactive: true,
    signal,
  }).catch(withoutWrapper);
  if (!row?.isText) refuse('text must be UTF-8; write other bytes with unhex()');
  const tokens = row.tokens
    .filter(([type]) => type !== 'Whitespace' && type !== 'Comment')
    .map(([type, text]) => ({ type, text: (type === 'QuotedIdentifier' ? text.slice(1, -1) : text).toLowerCase() }));
  return { rendering: row.sql, tokens };
}

/** Asked each time, since the owner may have made a function meanwhile. Those have no category. */
async function closedFunctions(
  connection: Connection,
  tokens: readonly Token[],
  signal: AbortSignal,
): Promise<{ functions: string[]; tables: string[] }> {
  const names = [...new Set(tokens.filter(isName).map(({ text }) => text))];
  const [row] = await selectRows<{ functions: string[]; tables: string[] }>(connection, {
    sql: `SELECT
            (SELECT groupArray(lower(name)) FROM system.table_functions
             WHERE has({names:Array(String)}, lower(name)) AND NOT has({tables:Array(String)}, lower(name))) AS tables,
            groupArrayIf(name, categories IN {pure:Array(String)} OR has({others:Array(String)}, lower(name))) AS open,
            arrayFilter(entry -> NOT has(open, entry.2), groupArrayIf((lowerUTF8(name), if(alias_to = '', name, alias_to)),
              has({names:Array(String)}, lowerUTF8(name)))).1 AS functions
          FROM system.functions`,
    params: { names, tables: TABLE_FUNCTIONS, pure: PURE_CATEGORIES, others: HARMLESS_OTHERS },
    interactive: true,
    signal,
  });
  return row ?? { functions: names, tables: names };
}

function isName(token: Token | undefined): boolean {
  return token?.type === 'BareWord' || token?.type === 'QuotedIdentifier';
}

function wordsOf(list: string): string[] {
  return list.toLowerCase().split(/\s+/);
}

export function refuse(cause: string): never {
  throw new QueryError(`This port only reads Weir's views: ${cause}. (ACCESS_DENIED)`, ACCESS_DENIED);
}
