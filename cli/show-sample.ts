import { selectRows } from '../store/connection/connection.js';
import { findTorrents, torrentRows } from '../store/search/search.js';
import type { GlobalOptions } from './command.js';
import { printRows } from './print-rows.js';
import { withStore } from './with-store.js';

const TOTALS = `SELECT (SELECT count() FROM sightings) AS sightings, (SELECT count() FROM torrents) AS torrents,
  (SELECT count() FROM files) AS files`;
const COLUMNS = 'name, formatReadableSize(size) AS total, file_count AS files, announces, infohash';

/** Prints what the sample's store holds, a search of it, and the commands to try next. */
export function showSample(location: GlobalOptions, term: string): Promise<number | void> {
  // `npm start` runs in a checkout, where nothing has put `weir` on the PATH.
  const weir = process.env.npm_command ? 'npx weir' : 'weir';
  // A server's URL may hold a password.
  const cluster = location.cluster ? ` --cluster ${shellWord(location.cluster)}` : '';
  const store = location.clickhouse ? `--clickhouse URL${cluster}` : `--data ${shellWord(location.data)}`;
  return withStore(location, async (connection, signal) => {
    const [totals = {}] = await selectRows<Record<string, number>>(connection, { sql: TOTALS, signal });
    const held = Object.entries(totals).map(([view, rows]) => `${rows.toLocaleString('en')} ${view}`);
    console.error('%s', `\nThe store holds ${held.join(', ')}.\n\n$ ${weir} search ${term} --sort announces ${store}`);
    const hashes = await findTorrents(connection, { text: term, files: false, sort: 'announces', limit: 20 });
    await printRows(connection, { ...torrentRows(hashes, COLUMNS), signal }, 'table');
    const next = [
      [`search 纪录 ${store}`, 'any substring, in any script'],
      [`sql "SELECT kind, count() FROM sightings GROUP BY kind" ${store}`, 'ClickHouse SQL'],
      [`serve ${store}`, 'search and charts in a browser'],
      ['replay my.pcap', 'your own capture'],
      ['run dht', 'crawl live; other DHT nodes see your address'],
    ].map(([command, note]) => `  # ${note}\n  ${weir} ${command}`);
    console.error('%s', ['\nTry next:', ...next].join('\n'));
  });
}

function shellWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
