import { resolve } from 'node:path';
import type { StoreLocation } from '../../store/open.js';

/** With `:?` the shell refuses to run the command while the variable is empty, which would mean the embedded store. */
const SERVER_FROM_ENVIRONMENT = '"${WEIR_CLICKHOUSE:?set it to the URL of the server}"';

/**
 * Every command that a page shows comes from here, so that it works on the page's own store, from any folder.
 * `words` are Weir's own text, and stand as they are. Each of `values` becomes one argument, whatever it holds.
 */
export function commandFor({ data, clickhouse, cluster }: StoreLocation, words: string, ...values: string[]): string {
  const store = ['--data', forShell(resolve(data))];
  // A password stands before an @ or after a ?, in any of a cluster's URLs.
  if (clickhouse) store.push('--clickhouse', /[@?]/.test(clickhouse) ? SERVER_FROM_ENVIRONMENT : forShell(clickhouse));
  if (cluster) store.push('--cluster', forShell(cluster));
  return ['weir', words, ...values.map(forShell), ...store].join(' ');
}

function forShell(word: string): string {
  return /^[\w./:@,-][\w./:@,=-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

const EXPOSURE = 'That shows your IP address to thousands of strangers, and monitors cannot tell it from downloading.';

export const PUBLIC_CRAWL =
  `crawls the public DHT. ${EXPOSURE} ` +
  'Only names that describe child abuse are blocked unless you ask for more. Read docs/dht.md first';

/** The command that stores one torrent, with what it does. */
export function fetchCommand(location: StoreLocation, hash: string): Record<string, string> {
  const effect = `asks the public DHT for its peers, and them for its name and files. ${EXPOSURE} Read docs/dht.md first`;
  return { [`echo ${forShell(hash)} | ${commandFor(location, 'run magnets')}`]: effect };
}
