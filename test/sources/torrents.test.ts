import { describe, expect, it } from 'vitest';
import { selectRows } from '../../store/connection/connection.js';
import { parseTyped, typedFilters } from '../../store/search/filters.js';
import { searchTorrents } from '../../store/search/search.js';
import { hashOf, T0, torrent } from '../support/events.js';
import { range } from '../support/servers.js';
import { testStore } from '../support/stored.js';
import { mistakesIn, runStream } from '../support/streams.js';
import { fileWith, rows, weir } from '../support/weir.js';

const { data, connection, add } = await testStore();
const whole = torrent(1, {
  name: 'Pond Life 2018 1080p.mkv',
  comment: 'c',
  verified: true,
  infohash_v2: 'ab'.repeat(32),
});
await add([whole, torrent(2, { private: true }), { ...torrent(3), size: undefined, files: [] }]);
const values = async (sql) => (await selectRows(connection, { sql })).map((row) => Object.values(row));
const writeBack = async (set, more = [], source = 'torrents') => {
  const run = await runStream({ source, operators: [{ map: { set } }, ...more], sinks: ['clickhouse'] }, { data });
  expect([run.error, run.letters]).toEqual([undefined, []]);
};
const found = async (typed) =>
  (
    await searchTorrents(connection, {
      ...parseTyped(typedFilters, typed),
      text: '',
      files: false,
      sort: 'newest',
      limit: 9,
    })
  ).map(({ name }) => name);
const fieldsOf = async (n) => (await values(`SELECT fields FROM torrents WHERE infohash = '${hashOf(n)}'`))[0][0];

describe('the torrents source', () => {
  it('gives torrents whole, and private ones only if asked', async () => {
    const run = await runStream({ source: 'torrents' }, { data });
    expect(run.events).toEqual(
      [whole, { ...torrent(3), size: undefined, files: [] }].map((one) => ({ ...one, fields: {}, stored: true })),
    );
    expect(run.logged.join()).toContain('left out private torrents: 1');
    expect((await runStream({ source: { torrents: { private: true } } }, { data })).events).toHaveLength(3);
  });

  it('takes the filters of a search, and a pipeline sees the content that a search does', async () => {
    const names = async (stream) => (await runStream(stream, { data })).column('name');
    expect(await names({ source: { torrents: { text: 'pond', filters: { year: 2018 } } } })).toEqual([whole.name]);
    expect(await names({ source: { torrents: { text: hashOf(3) } } })).toEqual(['torrent 3']);
    expect(await names({ source: 'torrents', operators: [{ filter: { where: 'content == "movie"' } }] })).toEqual([
      whole.name,
    ]);
  });

  it('stores, changes and removes fields, and leaves all else and the search index alone', async () => {
    const rest = 'SELECT * EXCEPT fields, (SELECT count() FROM _search) FROM torrents ORDER BY infohash';
    const before = await values(rest);
    await writeBack({ shelf: 'name.startsWith("Pond") ? "Water, still" : "bank"', tags: '["hd", name]', n: '1' });
    expect(await fieldsOf(1)).toEqual({ n: '1', shelf: 'Water, still', tags: JSON.stringify(['hd', whole.name]) });
    await writeBack({ n: 'int(fields.n) + 1', tags: 'fields.shelf == "bank" ? null : fields.tags' }, ['tokenize']);
    expect(await fieldsOf(3)).toEqual({ n: '2', shelf: 'bank' });
    expect(await values(rest)).toEqual(before);
  });

  it('lets a search find fields', async () => {
    expect(await found({ field: 'shelf=water, STILL' })).toEqual([whole.name]);
    expect(await found({ field: 'tags=HD,n=2' })).toEqual([whole.name]);
    expect(await found({ field: "shelf='" })).toEqual([]);
    expect(await rows('search', '--field', 'n', '--field', 'shelf=bank', '--data', data)).toMatchObject([
      { name: 'torrent 3' },
    ]);
  });

  it('corrects the content, which another copy of the torrent does not undo', async () => {
    await add([{ ...whole, content: 'movie' }]);
    await writeBack({ content: '"tv"' }, ['tokenize'], { torrents: { text: 'pond' } });
    await add([{ ...whole, content: 'movie', fields: { shelf: 'imported', imdb: 'tt0000001' } }]);
    expect([await found({ content: 'tv' }), await found({ content: 'movie' })]).toEqual([[whole.name], []]);
    expect(await fieldsOf(1)).toMatchObject({ shelf: 'Water, still', imdb: 'tt0000001' });
    const untokenized = { source: 'torrents', operators: [{ map: { set: { name: '"x"' } } }], sinks: ['clickhouse'] };
    expect(await mistakesIn(untokenized)).toContain('add the "tokenize" operator');
  });

  it('stores a change to unverified metadata, and refuses what it would not keep', async () => {
    await add([torrent(4, { name: 'Otter &amp; Heron', comment: 'spam' })]);
    const refusals = async (n, set) => {
      const source = { torrents: { text: hashOf(n), private: true } };
      const run = await runStream(
        { source, operators: [{ map: { set } }, 'tokenize'], sinks: ['clickhouse'] },
        { data },
      );
      expect(run.error).toBeUndefined();
      return JSON.stringify(run.letters);
    };
    const files = '[{"path": "a.flac", "size": 2}, {"path": "b.flac", "size": 3}]';
    expect(await refusals(4, { name: '"Otter and Badger"', comment: '""' })).toBe('[]');
    expect(await refusals(4, { files })).toBe('[]');
    expect(await refusals(4, { files: '[]' })).toContain('files: that would lose');
    expect(await refusals(2, { private: 'false' })).toContain('private: that would lose');
    expect(await refusals(1, { name: '"x"', files, shelf: '"x"' })).toContain('name and files: it is verified');
    const stored = (n) =>
      values(`SELECT name, comment, (SELECT groupArray(path) FROM files WHERE infohash = '${hashOf(n)}')
              FROM torrents WHERE infohash = '${hashOf(n)}'`);
    expect(await stored(4)).toEqual([['Otter and Badger', '', ['a.flac', 'b.flac']]]);
    expect(await stored(1)).toEqual([[whole.name, 'c', [whole.name]]]);
    expect((await fieldsOf(1)).shelf).toBe('Water, still');
    const named = async (text) => (await runStream({ source: { torrents: { text } } }, { data })).column('infohash');
    expect([await named('badger'), await named('heron')]).toEqual([[hashOf(4)], []]);
  });

  it('keeps every estimate, also without metadata, and fields through an export', async () => {
    const estimates = [1, 2, 2, 3].map((n) => ({
      type: 'swarm',
      time: T0 + n,
      infohash: hashOf('bare'),
      seeders: n,
      leechers: 0,
    }));
    for (const estimate of estimates) await add([estimate]);
    await connection.execute({ sql: 'OPTIMIZE TABLE _swarms FINAL' });
    const { out } = await weir('export', 'torrents', '--data', data);
    const imported = (await weir('import', fileWith('all.jsonl', out), '--data', `${data}/second`)).code;
    expect([
      imported,
      await rows('sql', "SELECT fields FROM torrents WHERE name = 'torrent 3'", '--data', `${data}/second`),
    ]).toEqual([0, [{ fields: await fieldsOf(3) }]]);
    expect(await values('SELECT seeders FROM swarms ORDER BY time')).toEqual([[1], [2], [3]]);
  });

  it('goes on after a stop, but starts over once it is done or the pipeline has changed', async () => {
    await add(range(450, 10).map((n) => torrent(n)));
    const batch = { batch_rows: 100 };
    const operators = [{ 'rate-limit': { rate: '1000/s' } }];
    const stopped = () =>
      runStream(
        { source: 'torrents', operators },
        { data, batch, write: (_, run) => run.stages.at(-1).in > 200 && run.stop() },
      );
    const hashes = async (settings) =>
      (await runStream({ source: 'torrents' }, { data, ...settings })).column('infohash');
    const all = await hashes();
    const first = (await stopped()).column('infohash');
    const rest = await hashes();
    expect(rest.length).toBeLessThan(all.length);
    expect([...new Set([...first, ...rest])]).toEqual(all);
    expect(await hashes()).toEqual(all);
    await stopped();
    expect(await hashes({ fingerprint: 'changed' })).toEqual(all);
  });

  it('is counted whole by aggregate in each run', async () => {
    for (let time = 0; time < 2; time++) {
      const run = await runStream(
        { source: 'torrents', operators: [{ aggregate: { every: '1d', count: 'n' } }] },
        { data },
      );
      expect(run.column('n')).toEqual([453]);
    }
  });
});

it('an import keeps ids, languages and tags, however they are written', async () => {
  const lines = [
    { imdb_id: 'tt0012345', TMDB: 77, languages: ['en', 'fr'], tags: '{hd,"director\'s cut"}' },
    { IMDb: '12345', contentSource: 'tmdb', contentId: '77', language: 'en; fr', tags: '["hd", "director\'s cut"]' },
    {
      imdb: 'https://www.imdb.com/title/tt0012345/',
      tmdb_id: '77.0',
      tvdb: 0,
      lang: "['en', 'fr']",
      tags: "hd|director's cut",
    },
    { imdb: 'unknown', tvdbId: 5 },
  ].map((row, n) => JSON.stringify({ hash: hashOf(`id${n}`), name: `imported ${n}`, ...row }));
  const run = await runStream({ source: { collection: { paths: [fileWith('dump.jsonl', lines.join('\n'))] } } });
  const same = { imdb: 'tt0012345', tmdb: '77', languages: '["en","fr"]', tags: '["hd","director\'s cut"]' };
  expect(run.column('fields')).toEqual([same, same, same, { tvdb: '5' }]);
  expect(run.logged.join()).toContain('could not read, in: imdb');
});
