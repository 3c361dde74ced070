import { describe, expect, it } from 'vitest';
import { convert } from '../../operators/convert.js';
import { explode } from '../../operators/explode.js';
import { drive } from '../support/engine.js';
import { hashOf, sighting, T0, torrent } from '../support/events.js';
import { row } from '../support/sinks.js';
import { mistakesIn } from '../support/streams.js';

const hash = hashOf(1);
const link = `magnet:?xt=urn:btih:${hash}&dn=Pond+Life&x.pe=192.0.2.1:80`;
function through(operator, ...events) {
  const driven = drive(operator);
  driven.emit(...events);
  return { ...driven, reasons: driven.run.letters.map(({ reason }) => reason) };
}

describe('convert', () => {
  it.each([
    [{ 'Info Hash': hash.toUpperCase() }, {}, []],
    [{ id: hashOf(2), link: 'https://example.com/1', enclosure: link, magnet: null }, {}, ['192.0.2.1:80']],
    [{ hash: hashOf(2), release: { btih: hash } }, { map: ['hash=release.btih'] }, []],
  ])('makes a magnet of %j', (fields, options, peers) => {
    expect(through(convert({ to: 'magnet', ...options }), row(fields)).out).toMatchObject([
      { type: 'magnet', time: T0, infohash: hash, peers },
    ]);
  });

  it('makes a torrent as an import does, with the fields to keep', () => {
    const fields = {
      link,
      Size: '1.5 KiB',
      Uploaded: '02/03/2026',
      category: 'Movies',
      imdb: 7,
      uploader: 'heron',
      other: 1,
    };
    expect(through(convert({ to: 'torrent', dates: 'dmy', keep: ['uploader'] }), row(fields)).out).toEqual([
      {
        type: 'torrent',
        time: Date.UTC(2026, 2, 2) * 1000,
        infohash: hash,
        name: 'Pond Life',
        size: 1536,
        files: [],
        content: 'movie',
        fields: { imdb: 'tt0000007' },
        uploader: 'heron',
      },
    ]);
  });

  it('guesses nothing, and goes on after a bad row', () => {
    const bad = [
      { title: 'x' },
      { hash: 'abc' },
      { a: link, b: link.replace(hash, hashOf(2)) },
      { link, added: '02/03/2026' },
    ];
    const { out, reasons } = through(convert({ to: 'torrent' }), ...[...bad, { link }].map((fields) => row(fields)));
    expect(out).toHaveLength(1);
    expect(reasons).toEqual(
      [/neither a magnet link/, /hash: expected.*"abc"/, /a and b .*"map: hash=FIELD"/, /"dates: dmy"/].map((text) =>
        expect.stringMatching(text),
      ),
    );
  });

  it('is checked against the fields that reach it', async () => {
    const source = { sql: { query: 'SELECT infohash, name FROM torrents' } };
    const said = (...operators) => mistakesIn({ source, operators });
    expect(await said({ convert: { to: 'magnet', map: ['hash=infohsh'] } })).toContain('did you mean "infohash"');
    expect(await said({ convert: { to: 'torrent', keep: ['name'] } })).toContain('already have a "name"');
    expect(await said({ convert: { to: 'magnet' } }, { filter: { where: 'name == "x"' } })).toContain(
      'unknown field "name"',
    );
  });
});

describe('explode', () => {
  it("gives a row for each item, with the event's other fields", () => {
    const files = [1, 2].map((size) => ({ path: `${size}.mkv`, size }));
    const { out } = through(explode({ field: 'files', as: 'file', position: 'at' }), torrent(1, { files, search: {} }));
    const others = { time: '2026-01-01T00:00:00.000001Z', infohash: hash, name: 'torrent 1', size: 2 };
    expect(out).toEqual(
      files.map((file, at) => ({ type: 'row', time: T0 + 1, key: hash, fields: { ...others, file, at } })),
    );
  });

  it('takes a nested list, counts an empty one, and refuses what is none', () => {
    const rows = [{ a: { b: [1, null], c: 3 } }, { a: { b: [] } }, {}, { a: { b: 'text' } }].map((fields) =>
      row(fields),
    );
    const { out, stage, reasons } = through(explode({ field: 'a.b' }), ...rows);
    expect(out.map(({ fields }) => fields)).toEqual([{ a: { b: 1, c: 3 } }, { a: { b: null, c: 3 } }]);
    expect([rows[0].fields.a.b, stage.drops.get('empty list'), reasons]).toEqual([
      [1, null],
      2,
      ['a.b: expected a list, not "text"'],
    ]);
  });

  it("keeps a sighting's address out of its rows", () => {
    const { out } = through(explode({ field: 'tags' }), sighting(1, { tags: ['a'] }));
    expect(Object.keys(out[0].fields)).not.toEqual(expect.arrayContaining(['address']));
    expect(out[0].fields).toMatchObject({ tags: 'a', infohash: hash });
  });

  it('tells the check what an item holds', async () => {
    const said = (field, where) =>
      mistakesIn({ source: 'torrents', operators: [{ explode: { field, as: 'file' } }, { filter: { where } }] });
    expect(await said('files', 'file.size > 1e9 && name != ""')).toBe('');
    expect(await said('files', 'file.sise > 1')).toContain('sise');
    expect(await said('files', 'size(files) > 1')).toContain('unknown field "files"');
    expect(await said('name', 'true')).toContain('not a list');
  });
});
