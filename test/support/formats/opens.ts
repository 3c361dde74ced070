import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import kafkajs from 'kafkajs';
import { describe, expect, it } from 'vitest';
import { scratch } from '../scratch.js';
import { describeWithServers, sharedKafka } from '../servers.js';
import { rows, set, sql, start, weir } from '../weir.js';
import { FRIEND_SITE, releasedViews, SEARCHES, withUnknowns } from './views.mjs';

/**
 * Tests that what a release stored still gives the answers that the release gave. `corrected` changes those where it was
 * wrong. Gives the path of a saved file, for further tests.
 */
export function describeFormat({ format, archive, views, corrected = (answers) => answers, replayFlags = [] }) {
  const saved = scratch();
  execFileSync('tar', ['--no-same-owner', '-xzf', fileURLToPath(archive), '-C', saved]);
  const at = (name) => join(saved, name);
  const expected = JSON.parse(readFileSync(at('answers/expected.json'), 'utf8'));
  for (const [name, answers] of Object.entries(expected)) if (answers.torrents) expected[name] = withUnknowns(answers);
  const viewsOf = (data) => releasedViews(views, (query) => sql(data, query));

  async function expectWholeStore(data) {
    expect(await viewsOf(data)).toEqual(corrected(expected.data));
    for (const [index, terms] of SEARCHES.entries()) {
      // Exact match was those releases' default.
      const found = await rows('search', '--match', 'exact', ...terms, '--data', data);
      expect(found.map(({ infohash }) => infohash)).toEqual(expected.searches[index]);
    }
  }

  describe(`what format ${format} stored`, () => {
    it('fills every view and search, so that no comparison below is empty', () => {
      for (const list of [...Object.values(expected.data), ...expected.searches]) expect(list).not.toHaveLength(0);
    });

    it('opens as a data folder, whose friend crawl goes on from its saved pages', async () => {
      const key = readFileSync(at('data/peer-key'), 'utf8');
      await expectWholeStore(at('data'));
      // The site is gone, so every page must come from the folder.
      const crawl = await weir('run', 'friends', ...set({ ...FRIEND_SITE, retries: 0 }), '--data', at('data'));
      expect(crawl).toMatchObject({ code: 0 });
      expect(await weir('replay', at('dht.pcapng'), ...replayFlags, '--data', at('data'))).toMatchObject({ code: 0 });
      expect(await viewsOf(at('data'))).toEqual(corrected(expected.data));
      expect(readFileSync(at('data/peer-key'), 'utf8')).toBe(key);
    });

    it('restores as a backup', async () => {
      const data = scratch();
      expect(await weir('restore', at('backup'), '--data', data)).toMatchObject({ code: 0 });
      await expectWholeStore(data);
    });

    it('replays as a recording', async () => {
      const data = scratch();
      expect(await weir('replay', at('dht.pcapng'), ...replayFlags, '--data', data)).toMatchObject({ code: 0 });
      expect(await viewsOf(data)).toEqual(expected['from-recording']);
    });

    it('replays as a WARC file', async () => {
      const [data, params] = [scratch(), set({ ...FRIEND_SITE, warc: at('friends.warc.gz') })];
      expect(await weir('run', 'friends', ...params, '--data', data)).toMatchObject({ code: 0 });
      expect(await viewsOf(data)).toEqual(expected['from-warc']);
    });
  });

  describeWithServers(`what format ${format} sent to Kafka`, () => {
    it('is read by a pipeline file of that time, a torrent in parts included', async () => {
      const [broker, data] = [await sharedKafka(), scratch()];
      const topic = `format-${format}`;
      writeFileSync(at('read.yaml'), readFileSync(at('read.yaml'), 'utf8').replace(/"(events|store)"/g, `"${topic}"`));
      const messages = JSON.parse(readFileSync(at('kafka.json'), 'utf8')).map(({ base64, ...message }) => ({
        ...message,
        value: Buffer.from(base64, 'base64'),
      }));
      expect(messages.some(({ headers }) => headers['weir-part'])).toBe(true);
      await broker.createTopic(topic);
      const producer = new kafkajs.Kafka({ brokers: [broker.address], logLevel: kafkajs.logLevel.NOTHING }).producer();
      await producer.connect();
      await producer.send({ topic, messages }).finally(() => producer.disconnect());
      const reader = start(['run', at('read.yaml'), '--data', data], { env: { BROKER: broker.address } });
      expect(await reader.ended).toMatchObject({ code: 0 });
      expect(await viewsOf(data)).toEqual(expected['from-kafka']);
    });
  });
  return at;
}
