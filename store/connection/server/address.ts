import { unescape } from 'node:querystring';
import { UsageError } from '../../../base/errors.js';

export interface ServerAddress {
  /** Scheme, host and port: safe to show. */
  origin: string;
  database: string;
  username: string;
  password: string;
}

const FORM = 'http[s]://[user[:password]@]host:port[/database]';
const QUERY_NAMES = ['user', 'password', 'database'];

/** Reads the value of `--clickhouse`. No message repeats it, since any part of a mistyped URL may be the password. */
export function parseServerUrl(text: string): ServerAddress {
  const refuse = (cause: string): UsageError => new UsageError(`--clickhouse: ${cause}. The form is ${FORM}`);
  if (!/^https?:\/\//i.test(text.trim())) {
    throw refuse("expected the URL of the server's HTTP interface, such as http://localhost:8123");
  }
  const url = URL.parse(text);
  if (!url || url.hash || url.pathname.includes('@')) {
    throw refuse('not a valid URL. In a password, write / ? # as %2F %3F %23');
  }
  const query = url.searchParams;
  if ([...query.keys()].some((name) => !QUERY_NAMES.includes(name))) {
    throw refuse(`only ${QUERY_NAMES.join(', ')} may follow a "?"`);
  }
  const database = url.pathname.replace(/^\/|\/$/g, '') || query.get('database') || 'weir';
  if (!/^[\w-]{1,200}$/.test(database)) throw refuse("a database's name takes letters, digits, _ and -");
  return {
    origin: url.origin,
    database,
    username: unescape(url.username) || query.get('user') || 'default',
    password: unescape(url.password) || query.get('password') || '',
  };
}
