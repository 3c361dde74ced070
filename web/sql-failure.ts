import { blanked } from '../store/reports/sql-text.js';
import type { Failure, Place } from './browser/sql/protocol.js';
import { plain } from './views/text.js';

const SYNTAX_ERROR = /failed at position (\d+)(?: \((end of query)\))?/;
/** ClickHouse repeats the query, which the editor shows anyway. A guess at what was meant may follow it. */
const REPEATED_QUERY =
  /[.:]?\s+(?:[Ii]n scope|In query|[Ww]hile (?:processing|executing))\s[^]*?(?=\. Maybe you meant|\. \(\w+\)|$)/;
/** The names that a message is about, the likeliest first. */
const NAMED = [/(['"`])(?<name>.+?)\1/g, /\b[Ff]unction (?<name>\w+)/g];

/** ClickHouse's message for the editor, with the part of the query that it is about. */
export function failureOf(sql: string, message: string): Failure {
  const [, position, isAtEnd] = SYNTAX_ERROR.exec(message) ?? [];
  if (position === undefined) {
    const error = message.replace(REPEATED_QUERY, '').replace(/ \(version [^]*/, '');
    return { error: plain(error), place: placeOfName(sql, error) };
  }
  // It counts bytes, from 1.
  const start = Buffer.from(sql).toString('utf8', 0, Number(position) - 1).length;
  const from = Math.max(0, Math.min(start, sql.trimEnd().length - 1));
  const word = /^(?:\w+|.)/su.exec(sql.slice(from))?.[0] ?? '';
  const cause =
    /\. (Expected .*|Unmatched parentheses)/s.exec(message)?.[1] ??
    /^Syntax error \((.+?)\)|^(.+?):/.exec(message)?.findLast(Boolean);
  const error = `Syntax error at ${isAtEnd ? 'the end' : `"${word}"`}. ${cause ?? ''}`;
  return { error: plain(error, 240), place: { from, to: from + word.length } };
}

function placeOfName(sql: string, message: string): Place | undefined {
  const names = NAMED.flatMap((pattern) => [...message.matchAll(pattern)].map(({ groups }) => groups?.name ?? ''));
  for (const name of names) {
    const pattern = new RegExp(String.raw`(?<!\w)${name.replace(/[^\w\s]/g, '\\$&')}(?!\w)`, 'i');
    // A value that can't be read is quoted too, and stands within a string.
    const found = pattern.exec(blanked(sql, true)) ?? pattern.exec(blanked(sql));
    if (found) return { from: found.index, to: found.index + found[0].length };
  }
  return undefined;
}
