import { resolve } from 'node:path';
import type { StoreLocation } from '../../store/open.js';

/** A command that works on the store that the page shows, from any folder. */
export function commandFor({ data, clickhouse }: StoreLocation, words: string): string {
  const server = clickhouse && URL.parse(clickhouse);
  // The page must not show a password.
  const isSecret = !server || server.password !== '' || server.search !== '';
  const onServer = clickhouse ? ` --clickhouse ${isSecret ? '"$WEIR_CLICKHOUSE"' : forShell(clickhouse)}` : '';
  return `weir ${words} --data ${forShell(resolve(data))}${onServer}`;
}

function forShell(word: string): string {
  return /^[\w./:@-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export const PUBLIC_CRAWL =
  'crawls the public DHT. That shows your IP address to thousands of strangers, and monitors cannot tell it from ' +
  'downloading. Only names that describe child abuse are blocked unless you ask for more. Read docs/dht.md first';
