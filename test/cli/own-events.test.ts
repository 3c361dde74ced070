import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { articlesPlugin, withArticles } from '../support/articles.js';
import { project } from '../support/project.js';
import { describeWithServers, sharedDatabase, sharedKafka } from '../support/servers.js';
import { parseLines } from '../support/weir.js';

function setUp() {
  const user = project({ 'articles.mjs': articlesPlugin() });
  return Object.assign(user, {
    pipeline(name, stream) {
      user.write(`${name}.yaml`, withArticles(stream));
      return user.weir('run', `${name}.yaml`);
    },
    sql: async (query, ...flags) => parseLines((await user.weir('sql', query, '--format', 'jsonl', ...flags)).out),
  });
}
const toStore = { source: 'articles', sinks: ['clickhouse'] };

describe("a plug-in's own event", () => {
  it('is filtered, written to JSON Lines without its addresses, and read back', async () => {
    const user = setUp();
    const filter = { keep: [{ wordcount: { min: 100 } }] };
    await user.pipeline('out', {
      source: 'articles',
      operators: [{ filter }],
      sinks: [{ jsonl: { path: 'a.jsonl' } }],
    });
    const lines = readFileSync(user.path('a.jsonl'), 'utf8');
    expect(parseLines(lines)[0]).toEqual({
      v: 1,
      type: 'article',
      time: '2026-01-01T00:00:00.123457Z',
      url: 'page-1',
      wordCount: 100,
    });
    const back = await user.pipeline('back', {
      source: { jsonl: { paths: ['a.jsonl'], types: ['Article'] } },
      sinks: ['jsonl'],
    });
    expect(back).toMatchObject({ code: 0, out: lines });
  });

  it('is stored, goes on from its position, can be queried, and survives a backup', async () => {
    const user = setUp();
    for (let run = 0; run < 2; run++) expect(await user.pipeline('store', toStore)).toMatchObject({ code: 0 });
    const asked = await user.pipeline('ask', { source: 'articles', operators: ['longer'], sinks: ['jsonl'] });
    expect(parseLines(asked.out)).toEqual([{ longer: 5 }, { longer: 4 }, { longer: 3 }]);
    await user.weir('backup', 'saved');
    await user.weir('restore', 'saved', '--data', 'restored');
    expect(
      await user.sql(
        'SELECT count() AS n, sum(wordCount) AS words, max(time) AS time FROM articles',
        '--data',
        'restored',
      ),
    ).toEqual([{ n: 6, words: 1500, time: '2026-01-01T00:00:00Z' }]);
  });

  it('has its table migrated once, and an older plug-in is refused', async () => {
    const user = setUp();
    await user.pipeline('store', toStore);
    const newer = `columns: { url: 'String', time: 'DateTime', wordCount: 'UInt64', type: 'String' },
      migrations: ['ALTER TABLE {table} MODIFY COLUMN wordCount UInt64']`;
    user.write('articles.mjs', articlesPlugin(newer));
    expect(await user.pipeline('store', toStore)).toMatchObject({ code: 0 });
    expect(
      await user.sql(
        "SELECT any(toTypeName(wordCount)) AS kind, count() AS n, countIf(type = 'article') AS typed FROM articles",
      ),
    ).toEqual([{ kind: 'UInt64', n: 6, typed: 3 }]);
    user.write('articles.mjs', articlesPlugin());
    expect(await user.pipeline('store', toStore)).toMatchObject({
      code: 1,
      err: expect.stringContaining('newer version of its plug-in'),
    });
  });

  it('comes back from the dead letters', async () => {
    const user = setUp();
    const failed = await user.pipeline('lossy', { source: 'articles', operators: ['picky'], sinks: ['jsonl'] });
    expect(failed.code).toBe(1);
    const source = { jsonl: { paths: ['weir-data/dead-letters/lossy.jsonl'] } };
    const again = await user.pipeline('again', { source, sinks: ['jsonl'] });
    expect(parseLines(again.out)).toMatchObject([{ type: 'article', url: 'page-1' }]);
  });

  it('can be given and expected in a test', async () => {
    const user = setUp();
    user.write(
      'p.yaml',
      withArticles({ source: 'articles', operators: [{ dedupe: { by: ['wordCount'] } }], sinks: ['clickhouse'] }),
    );
    const input = { s: [{ type: 'article' }, { type: 'article' }, { type: 'article', wordCount: 7 }] };
    user.write(
      'p.test.yaml',
      JSON.stringify({ tests: [{ input, expect: { s: [{ url: 'page-1' }, { wordCount: 7 }] } }] }),
    );
    expect(await user.weir('test', 'p.yaml')).toMatchObject({ code: 0 });
  });

  it("can't take the name of one of Weir's", async () => {
    const user = setUp();
    user.write('articles.mjs', articlesPlugin().replace("type: 'article',", "type: 'torrent',"));
    expect(await user.pipeline('store', toStore)).toMatchObject({
      code: 2,
      err: expect.stringContaining("is one of Weir's own"),
    });
  });
});

describeWithServers("a plug-in's own event, with servers,", () => {
  it('passes through Kafka, as its rows do, and is copied with its table', async () => {
    const [user, broker, database] = [setUp(), await sharedKafka(), await sharedDatabase()];
    const topic = (name) => ({ brokers: [broker.address], topic: name });
    const reading = (name, type) => ({ kafka: { ...topic(name), group: name, types: [type], stop_at_end: true } });
    const writing = (name) => [{ kafka: { ...topic(name), create: { partitions: 1 } } }];
    await user.pipeline('send', { source: 'articles', sinks: writing('articles') });
    await user.pipeline('store', { source: reading('articles', 'article'), sinks: ['clickhouse'] });
    expect(await user.weir('copy', '--clickhouse', database)).toMatchObject({ code: 0 });
    expect(await user.sql('SELECT sum(wordCount) AS words FROM articles', '--clickhouse', database)).toEqual([
      { words: 300 },
    ]);

    await user.pipeline('rows', {
      source: 'articles',
      operators: [{ select: { fields: ['url'] } }],
      sinks: writing('urls'),
    });
    const rows = await user.pipeline('read', { source: reading('urls', 'row'), sinks: ['jsonl'] });
    expect(parseLines(rows.out)).toEqual([0, 1, 2].map((n) => ({ url: `page-${n}` })));
  });
});
