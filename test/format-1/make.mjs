// Made saved.tar.gz: what a release stores, and the answers that this release gave from it. The archive is never made
// again; a later format gets a folder of its own. Needs libtorrent, Java, Maven and kcat, and port 8300.
// usage: node test/format-1/make.mjs BUILT_RELEASE
import { join } from 'node:path';
import {
  closeOldDay,
  crawlFriends,
  crawlSwarm,
  release,
  save,
  sendToKafka,
  set,
  weir,
  writeEvents,
} from '../support/formats/making.mjs';
import { FRIEND_SITE } from '../support/formats/views.mjs';
import { VIEWS } from './views.mjs';

await crawlSwarm();
await crawlFriends();
writeEvents();
weir('replay', join(release, 'sample/base.pcap.gz'), '--data', 'data');
weir('run', 'jsonl', '--set', 'paths=events.jsonl', '--data', 'data');
await closeOldDay();
weir('backup', 'backup', '--data', 'data');
weir('replay', 'dht.pcapng', '--data', 'from-recording');
weir('run', 'friends', ...set({ ...FRIEND_SITE, warc: 'friends.warc.gz' }), '--data', 'from-warc');
await sendToKafka();
await save(import.meta.url, VIEWS);
