import { expect, it } from 'vitest';
import { tokenize } from '../../operators/tokenize.js';
import { readTorrentBytes } from '../../protocols/torrent-files.js';
import { parseInfo } from '../../protocols/torrent.js';
import { selectRows } from '../../store/connection/connection.js';
import { drive } from '../support/engine.js';
import { torrent } from '../support/events.js';
import { largeTorrents, REAL_FILE_COUNT, realPathOf } from '../support/large-torrents.mjs';
import { testStore } from '../support/stored.js';
import { rows } from '../support/weir.js';

const asEvent = ({ info }) => torrent(1, parseInfo(info));

it('stores the largest real torrent whole, and one with too many tokens to index, and finds both by a path', async () => {
  const { data, connection, add } = await testStore();
  const [real, chinese] = [largeTorrents.real(), largeTorrents.chinesePaths(1500)].map(asEvent);
  await add([real, chinese]);
  const sql = `SELECT count() AS files FROM files WHERE infohash = '${real.infohash}'`;
  expect(await selectRows(connection, { sql })).toEqual([{ files: REAL_FILE_COUNT }]);
  const found = (term) => rows('search', term, '--files', '--data', data);
  expect(await found(realPathOf(REAL_FILE_COUNT - 1).at(-1))).toMatchObject([{ infohash: real.infohash }]);
  expect(await found(chinese.files.at(-1).path.slice(10, 16))).toMatchObject([{ infohash: chinese.infohash }]);
});

it('lets timers run while it reads a large torrent', async () => {
  const { bytes } = largeTorrents.real();
  let turns = 0;
  const timer = setInterval(() => turns++, 1);
  await readTorrentBytes([bytes]).finally(() => clearInterval(timer));
  expect(turns).toBeGreaterThan(0);
});

it.each([
  ['its paths add up to more than', largeTorrents.emptyFolders(20_000)],
  ['one of its paths has more than 32767 parts', largeTorrents.emptyParts(40_000)],
])('refuses a torrent if %s', (reason, { info }) => expect(() => parseInfo(info)).toThrow(reason));

it('sets aside a torrent whose paths grow without measure when they are normalised', async () => {
  const operator = drive(tokenize());
  operator.emit(asEvent(largeTorrents.growingPaths(2000)));
  await expect.poll(() => operator.run.letters).toMatchObject([{ reason: expect.stringContaining('twice their') }]);
});

it('sheds live torrents while 256 MiB of them wait to be tokenized', () => {
  const operator = drive(tokenize());
  const large = torrent(1, { files: Array(1100).fill({ path: 'x'.repeat(16_000), size: 1 }) });
  operator.emit(large, large, large, large, large);
  expect([operator.stage.queued, operator.stage.drops.get('queue full')]).toEqual([2, 2]);
});
