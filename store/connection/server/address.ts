import { unescape } from 'node:querystring';
import { UsageError } from '../../../base/errors.js';

export interface ServerAddress {
  /** Scheme, host and port: safe to show. */
  origin: string;
  database: string;
  username: string;
  password: string;
}

const FORM = 'http[s]://[user[:password]@]host:port[/database], with commas between several';
const DEFAULTS: Omit<ServerAddress, 'origin'> = { database: 'weir', username: 'default', password: '' };
const QUERY_NAMES = ['user', 'password', 'database'];

/** Reads the value of `--clickhouse`. The first URL's login and database hold for the others that state none. */
export function parseServerUrls(text: string): [ServerAddress, ...ServerAddress[]] {
  // A comma may also be part of a password.
  const [head = '', ...others] = text
    .replace(/[\s,]+$/, '')
    .split(/[\s,]+(?=https?:\/\/)/i)
    .filter(Boolean);
  const first = parseServerUrl(head);
  const addresses = others.map((url) => parseServerUrl(url, first));
  if (addresses.some(({ database }) => database !== first.database))
    throw new UsageError('--clickhouse: all URLs of a cluster must name the same database');
  const origins = [first, ...addresses].map(({ origin }) => origin);
  const repeated = origins.find((origin, index) => origins.indexOf(origin) < index);
  if (repeated) throw new UsageError(`--clickhouse: ${repeated} is named twice`);
  return [first, ...addresses];
}

/** No message repeats it, since any part of a mistyped URL may be the password. */
export function parseServerUrl(text: string, defaults = DEFAULTS): ServerAddress {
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
  const database = url.pathname.replace(/^\/|\/$/g, '') || query.get('database') || defaults.database;
  if (!/^[\w-]{1,200}$/.test(database)) throw refuse("a database's name takes letters, digits, _ and -");
  const username = unescape(url.username) || query.get('user');
  const password = unescape(url.password) || query.get('password') || (username ? '' : defaults.password);
  return { origin: url.origin, database, username: username || defaults.username, password };
}
