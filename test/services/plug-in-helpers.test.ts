import { once } from 'node:events';
import { mkdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { map, of } from 'rxjs';
import { describe, expect, it } from 'vitest';
import { DeadLetterFile } from '../../engine/dead-letters.js';
import { eventOfLetter } from '../../events/read-back.js';
import { clickhouse, fetchPage, fromJson, openPosition, queryStore, runPipeline, toJson } from '../../index.js';
import { testRun } from '../support/engine.js';
import { torrent } from '../support/events.js';
import { asPlugin, flow, numbered } from '../support/flow.js';
import { atEnd, scratch } from '../support/scratch.js';
import { parseLines } from '../support/weir.js';

const stageOf = (options) => testRun(options).addStage('mine', 'source');

describe('fetchPage', () => {
  it('obeys robots.txt and tells a missing page from a fetched one', async () => {
    const asked = [];
    const pages = { '/robots.txt': 'User-agent: *\nDisallow: /private', '/open': 'hello' };
    const server = createServer(({ url }, reply) => {
      asked.push(url);
      reply.writeHead(url in pages ? 200 : 404).end(pages[url]);
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const stage = stageOf();
    atEnd(() => stage.run.close().then(() => void server.close()));
    const get = (path) => fetchPage(stage, `http://127.0.0.1:${server.address().port}${path}`, { delay: '1ms' });
    expect((await get('/open')).content.toString()).toBe('hello');
    expect([(await get('/private')).status, (await get('/gone')).status]).toEqual(['forbidden', 'missing']);
    expect(asked).toEqual(['/robots.txt', '/open', '/gone']);
  });

  it('is refused offline, as the store is in a dry run', async () => {
    await expect(fetchPage(stageOf({ offline: true }), 'http://127.0.0.1:1/')).rejects.toThrow(
      "offline run can't use the web",
    );
    await expect(queryStore(stageOf({ dry: true }), 'SELECT 1')).rejects.toThrow("can't use the store");
  });
});

it('a position keeps its last value between runs, but not from a dry one', async () => {
  const data = scratch();
  const saveIn = async (options, ...values) => {
    const stage = stageOf({ data, ...options });
    const position = await openPosition(stage);
    const found = position.value;
    for (const value of values) position.save(value);
    await stage.run.close();
    return found;
  };
  const found = [
    await saveIn({}, 1, 2, { n: 3 }),
    await saveIn({ dry: true }, 4),
    await saveIn({ name: 'other' }),
    await saveIn({}),
  ];
  expect(found).toEqual([undefined, undefined, undefined, { n: 3 }]);
});

describe('the clickhouse sink, from JavaScript,', () => {
  const store = (events, logged = []) =>
    runPipeline(events.pipe(clickhouse()), { data: scratch(), log: { info() {}, warn: (line) => logged.push(line) } });

  it('fails on events that it has no table for', async () => {
    await expect(store(of(numbered(1)))).rejects.toThrow('has no table for row events');
  });

  it('says once that an added field is not stored, which the JSON form keeps', async () => {
    const swarm = (n) => ({ type: 'swarm', time: n, infohash: torrent(n).infohash, seeders: n, leechers: 0 });
    const [logged, events] = [[], [1, 2].map((n) => ({ ...swarm(n), score: n }))];
    await store(of(...events), logged);
    expect(logged).toEqual([expect.stringContaining('"score" of swarm events is not stored')]);
    expect(fromJson(toJson(events[1], true))).toEqual(events[1]);
  });
});

describe('dead letters', () => {
  function lettersFor(...subjects) {
    const file = new DeadLetterFile(join(scratch(), 'letters.jsonl'), false);
    for (const subject of subjects) file.write({ stage: 's', reason: 'r', subject });
    return parseLines(readFileSync(file.path, 'utf8'));
  }

  it('give a row back with its time and key', () => {
    const [letter] = lettersFor(numbered(5));
    expect(eventOfLetter(letter, ['row'], () => 0)).toEqual(numbered(5));
    expect(() => eventOfLetter(letter, ['torrent'], () => 0)).toThrow('add row');
  });

  it('cut what is too long, and say so', () => {
    const huge = { ...numbered(1), fields: { text: 'x'.repeat(2 ** 25) } };
    const [text, event] = lettersFor('y'.repeat(2 ** 21), huge);
    expect([text.input.length, text.cut_from, event.input]).toEqual([2 ** 20, 2 ** 21, 'the row 1']);
  });

  it('that are full end the run with the event uncommitted', async () => {
    const fill = ({ data }) => {
      mkdirSync(join(data, 'dead-letters'), { recursive: true });
      writeFileSync(join(data, 'dead-letters/pipeline.jsonl'), '');
      truncateSync(join(data, 'dead-letters/pipeline.jsonl'), 2 ** 30);
    };
    const failing = asPlugin(map(() => JSON.parse('')));
    const run = await flow((source, sink) => source().pipe(failing, sink()), { beforeStart: fill });
    expect([run.error.message, run.committed]).toEqual([expect.stringContaining('are full'), 0]);
  });
});
