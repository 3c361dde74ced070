// Made saved.tar.gz from commit ae7d02a, as ../format-1/make.mjs did from the first release. It needs port 8301 too.
// usage: node test/format-2/make.mjs BUILT_RELEASE
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as making from '../support/formats/making.mjs';
import { FRIEND_SITE } from '../support/formats/views.mjs';
import { item, startSite } from './site.mjs';
import { PURGED, VIEWS, WATCH } from './views.mjs';

const { release, set, weir } = making;

/** The site is in this process, so it must not wait for the command. */
async function runBeside(content, ...args) {
  const site = await startSite(content);
  const command = [join(release, 'dist/cli/weir.cjs'), 'run', ...args, '--data', 'data'];
  await once(spawn(process.execPath, command, { stdio: 'inherit' }), 'exit');
  site.close();
}

function writePipeline(name, streams, params) {
  writeFileSync(name, JSON.stringify({ params, streams }));
  return name;
}

/** An own table, a feed's position, and a dead letter with the note of its run. */
async function pollPrices() {
  const columns = { id: 'UInt32', time: 'DateTime', title: 'String', price: 'Float64', tags: 'Array(String)' };
  const prices = {
    source: { http: { url: 'http://127.0.0.1:8301/items', items: '$[*]', key: ['id'], stop_at_end: true } },
    operators: [{ map: { set: { price: '${price}' } } }],
    sinks: [{ clickhouse: { table: 'prices', key: ['id'], columns } }],
  };
  const file = writePipeline('prices.yaml', { prices }, { price: 'double(price)' });
  await runBeside({ items: [item(1), item(2), item(3, '2,5')] }, file);
}

async function crawlTwice() {
  const site = {
    url: 'http://127.0.0.1:8301/{user}',
    root: 'ann',
    format: 'json',
    friend: '$[*]',
    delay: 0,
    max_age: '1ms',
  };
  for (const friends of [
    ['bob', 'cy'],
    ['bob', 'di'],
  ])
    await runBeside({ friends }, 'friends', '--name', 'weekly', ...set(site));
}

/** Rows without files, one of them to purge, and a sighting with an added field. */
function importRows() {
  const rows = ['infohash,name,size,date,seeders,category', `${'e'.repeat(40)},Reed Saga (2018),7,2018-05-10,4,movies`];
  rows.push(`${PURGED.infohash},${PURGED.name},1,2019-01-01,,`, `${'d'.repeat(40)},Marsh maps,,,,`);
  writeFileSync('dump.csv', rows.join('\n'));
  weir('import', 'dump.csv', '--data', 'data');
  weir('purge', '--search', PURGED.name, '--data', 'data');
  const sighting = {
    v: 1,
    type: 'sighting',
    time: '2026-03-01T10:00:00Z',
    id: 1,
    infohash: 'e'.repeat(40),
    kind: 'announce',
  };
  writeFileSync('one.jsonl', JSON.stringify({ ...sighting, client: 'LT', peer: '0123456789abcdef' }));
  const tagged = {
    source: { jsonl: { paths: ['one.jsonl'], types: ['sighting'] } },
    operators: [{ map: { set: { study: '"march"' } } }],
    sinks: ['clickhouse'],
  };
  weir('run', writePipeline('tag.yaml', { tagged }), '--data', 'data');
}

await making.crawlSwarm({ messages: true });
await making.crawlFriends();
await crawlTwice();
making.writeEvents();
weir('replay', join(release, 'sample/base.pcap.gz'), ...set({ messages: true }), '--data', 'data');
weir('run', 'jsonl', ...set({ paths: 'events.jsonl' }), '--data', 'data');
importRows();
await pollPrices();
await runBeside({}, 'watch', ...set(WATCH));
await making.closeOldDay();
weir('backup', 'backup', '--data', 'data');
weir('replay', 'dht.pcapng', ...set({ messages: true }), '--data', 'from-recording');
weir('run', 'friends', ...set({ ...FRIEND_SITE, warc: 'friends.warc.gz' }), '--data', 'from-warc');
await making.sendToKafka({ messages: true });
await making.save(import.meta.url, VIEWS, ['prices.yaml']);
