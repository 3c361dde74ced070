import { describe, expect, it } from 'vitest';
import { mistakes, through } from '../support/config.js';
import { project } from '../support/project.js';

const table = (columns) => `clickhouse: { table: t, key: [time], columns: { time: DateTime, ${columns} } }`;

describe('the check finds', () => {
  it.each([
    [
      'sighting',
      ['filter: { keep: { kind: anounce } }'],
      '5:33: filter.keep.0.kind: unknown kind "anounce"; did you mean "announce"?',
    ],
    ['sighting', ['filter: { drop: { kind: [sample, pong] } }'], '5:42: filter.drop.0.kind.1: unknown kind "pong"'],
    ['sighting', ['filter: { keep: { type: torent } }'], 'unknown type "torent"; did you mean "torrent"?'],
    [
      'sighting',
      [`filter: { where: 'kind == "Announce"' }`],
      '5:26: filter.where: unknown kind "Announce"; did you mean "announce"?',
    ],
    ['user', [`filter: { where: 'status in ["queued", "fetchd"]' }`], 'unknown status "fetchd"'],
    [
      'sighting',
      ['select: { fields: kind, rename: { kind: k } }', 'filter: { keep: { k: anounce } }'],
      'unknown k "anounce"',
    ],
    ['torrent', ['filter: { where: sise > 1 }'], 'unknown field "sise"; did you mean "size"?'],
    ['torrent', ['filter: { where: size }'], 'it must be true or false'],
    ['torrent', [`filter: { where: 'size == "1"' }`], "can't work out number == string"],
    ['torrent', [`filter: { where: 'time > "2026-01-01"' }`], "can't work out timestamp > string"],
    ['torrent', [`filter: { where: 'files.exists(f, f.pth == "a")' }`], 'No such key: pth'],
    ['torrent', ['map: { set: { label: large } }'], `For the text itself, write '"large"'`],
    ['torrent', ['map: { set: { a: b + 1, b: size } }'], 'map.set.a: unknown field "b"'],
    [
      'torrent',
      ['map: { set: { a: size } }', 'filter: { where: a.contains("1") }'],
      "can't work out number.contains(string)",
    ],
    ['torrent', ['map: { set: { Size: name } }'], 'the "size" of torrent events must be of type number, not string'],
    ['torrent', ['map: { set: { type: name } }'], 'torrent events use this name for themselves'],
    ['torrent', ['map: { remove: comment }', 'dedupe: { by: comment }'], 'unknown field "comment"'],
    [
      'torrent',
      ['select: { fields: name }', 'dedupe: { by: name }', 'sample: { fraction: 1, by: size }'],
      'unknown field "size"',
    ],
    ['torrent', ['select: { fields: name }', 'dedupe: { by: Name }'], 'did you mean "name"?'],
    ['sighting', ['map: { set: { ip: address } }'], 'give map "keep_addresses: true"'],
    ['sighting', ['map: { remove: peer }', 'dedupe: { by: address }'], 'unknown field "address"'],
    ['sighting', ['lookup: { file: sample/networks.mmdb }', 'dedupe: { by: contry }'], 'did you mean "country"?'],
  ])('%s through %j', async (types, operators, message) => {
    expect(await mistakes(through(types, operators))).toEqual([expect.stringContaining(message)]);
  });

  it.each([
    ['torrent', ['select: { fields: name }'], table('size: UInt64'), 'clickhouse.columns.size: unknown field "size"'],
    ['sighting', [], table('address: String'), 'give clickhouse "keep_addresses: true"'],
    ['sighting', ['map: { remove: peer }'], 'clickhouse', "can't take row events"],
    ['torrent', ['tokenize', 'map: { set: { name: name.trim() } }'], 'clickhouse', 'needs torrents to be tokenized'],
  ])('%s through %j to %s', async (types, operators, sink, message) => {
    expect(await mistakes(through(types, operators, sink))).toEqual([expect.stringContaining(message)]);
  });
});

describe('the check allows', () => {
  it.each([
    ['sighting', ['filter: { keep: { KIND: Announce }, drop: { type: traffic } }'], 'jsonl'],
    ['sighting, row', ['filter: { keep: { kind: anything }, where: other > 1 }'], 'jsonl'],
    ['sighting, torrent', ['filter: { where: size > 1 || kind == "sample" }'], 'jsonl'],
    ['torrent', ['map: { set: { mb: size / 1e6 } }', 'tokenize', 'map: { set: { gb: MB / 1e3 } }'], 'clickhouse'],
    ['torrent', ['select: { fields: name }', 'filter: { where: time.getHours() > 1 }'], table('name: String')],
    ['sighting', ['lookup: { file: not-yet.csv, by: client }', 'dedupe: { by: vendor }'], 'clickhouse'],
  ])('%s through %j to %s', async (...pipeline) => expect(await mistakes(through(...pipeline))).toEqual([]));
});

it('follows fields through "from", "only" and "fields"', async () => {
  const text = `streams:
    in: { source: { jsonl: { paths: x } }, fields: [country] }
    a: { from: in, only: torrent, operators: [map: { set: { mb: size / 1e6 } }] }
    b: { from: in, only: sighting, operators: [dedupe: { by: [country, mb] }] }
    c: { from: [a, b], operators: [dedupe: { by: [country, mb] }], sinks: jsonl }
    d: { from: c, only: sighting, operators: [dedupe: { by: size }] }
    rows: { source: { jsonl: { paths: x, types: row } }, fields: [title], operators: [dedupe: { by: titel }] }`;
  expect((await mistakes(text)).map((line) => line.replace(/:\d+: .*field (\S+);.*/, ' $1'))).toEqual([
    '4 "mb"',
    '6 "size"',
    '7 "titel"',
  ]);
});

it("knows the fields that a plug-in declares, and allows any in the rows of one that doesn't", async () => {
  const plugin = `import { map } from 'rxjs';
    import { defineOperator, z } from 'weir';
    const spec = { summary: '', options: {}, example: {}, create: () => map((event) => event) };
    export const grade = defineOperator({ ...spec, name: 'grade', adds: { grade: z.enum(['good', 'poor']) } });
    export const silent = defineOperator({ ...spec, name: 'silent' });`;
  const pipeline = (...operators) => `${through('torrent', operators)}plugins: ./plugin.mjs\n`;
  const user = project({
    'plugin.mjs': plugin,
    'right.yaml': pipeline(
      'grade',
      'filter: { keep: { grade: good } }',
      'select: { fields: name }',
      'silent',
      'dedupe: { by: any }',
    ),
    'wrong.yaml': pipeline('select: { fields: name }', 'grade', 'filter: { keep: { grade: goood, grde: a } }'),
  });
  const { err } = await user.weir('check', 'right.yaml', 'wrong.yaml');
  expect(err).toMatch(/^right.yaml: ok\n.*unknown grade "goood".*\n.*unknown field "grde"; did you mean "grade"\?\n$/);
});
