import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { Guest } from '../../store/connection/guest/guest.js';
import { allReports, findReport, SHIPPED_REPORTS, shippedReport } from '../../store/reports/catalogue.js';
import { CHART_KINDS, formatReport, parseReport } from '../../store/reports/report-file.js';
import { queryOf } from '../../store/reports/run.js';
import { lackedBy, readScope } from '../../store/reports/scope.js';
import { withoutSemicolon } from '../../store/reports/sql-text.js';
import { MEANINGS } from '../../store/schema/meanings.js';
import { publicViews } from '../../store/schema/public-views.js';
import { hashOf, sighting, T0, torrent } from '../support/events.js';
import { reportRows } from '../support/reports.js';
import { testStore } from '../support/stored.js';
import { weir } from '../support/weir.js';

const HOUR = 3600e6;
const V2 = `${hashOf('v2')}${'0'.repeat(24)}`;
let store;
const rows = async (report, typed) => (await reportRows(store.connection, report, typed)).map(Object.values);
const own = (query) => ({ name: 'own', path: 'own.sql', query });

function write(name, content) {
  mkdirSync(join(store.data, 'reports'), { recursive: true });
  writeFileSync(join(store.data, 'reports', name), content);
}

beforeAll(async () => {
  store = await testStore();
  let id = 0;
  const seen = (origin, infohash, ...hours) =>
    hours.map((hour) => sighting(id++, { origin, infohash, time: T0 + hour * HOUR + id }));
  await store.add([
    torrent(1, { name: 'plain' }),
    torrent(2, { name: 'hybrid', infohash_v2: V2 }),
    torrent(3, { name: 'late', time: T0 + 100 * HOUR }),
    ...seen("o'crawl", hashOf(1), 1, 13, 25, 26, 49, 61),
    ...seen('study', hashOf(2), 13, 25),
    ...seen('study', V2.slice(0, 40), 14, 26, 50),
    ...seen('study', hashOf(1), 30),
  ]);
});

it('says what every view and column means', async () => {
  const views = (await publicViews(store.connection)).map(({ name, columns }) => [
    name,
    columns.map(({ name }) => name).sort(),
  ]);
  expect(views).toEqual(Object.entries(MEANINGS).map(([name, { columns }]) => [name, Object.keys(columns).sort()]));
});

describe('a span and an origin', () => {
  const SPAN = { since: '2026-01-01 12:00', until: '2026-01-03 12:00' };
  const counts = async (name, typed) =>
    (await rows(name, typed)).map(([torrent, announces, , ...origin]) => [torrent, announces, ...origin].join(' '));

  it('count to the microsecond, with both hashes of a hybrid, whenever a torrent was added', async () => {
    for (const name of ['most-announced', 'top-torrents']) {
      expect(await counts(name, { since: '2026-01-02', until: '2026-01-02' })).toEqual(['plain 3', 'hybrid 2']);
      expect((await counts(name, SPAN)).sort()).toEqual(['hybrid 5', 'plain 5']);
      expect(await counts(name, { since: '2026-01-02 01:30', until: '2026-01-02 03:00', origin: ['study'] })).toEqual([
        'hybrid 1',
      ]);
      expect(await counts(name, { ...SPAN, origin: ['study', "o'crawl"] })).toEqual([
        'hybrid 5 study',
        'plain 1 study',
        "plain 4 o'crawl",
      ]);
    }
  });

  it("take the place of a report's own window", async () => {
    const added = async (typed) =>
      (await rows('discoveries', typed)).filter(([, count]) => count > 0).map(([, count]) => count);
    expect([await added({}), await added({ since: '2025-01-01' }), await added(SPAN)]).toEqual([[1], [2, 1], []]);
  });

  it("narrow one's own query however it names a view, and one's own tables", async () => {
    await store.connection.execute({
      sql: "CREATE TABLE notes ENGINE = Log AS SELECT toDateTime('2026-01-01 00:00:00') + 86400 * number AS time FROM numbers(9)",
    });
    for (const from of [
      'sightings',
      'public."sightings" AS s',
      'system.one, /* , */ sightings',
      '(select * from\nsightings)',
    ])
      expect(await rows(own(`SELECT count(), 'FROM public.files' FROM ${from} -- end`), { origin: ['study'] })).toEqual(
        [[6, 'FROM public.files']],
      );
    expect(await rows(own('SELECT count() FROM notes'), SPAN)).toEqual([[2]]);
    await store.connection.execute({ sql: 'DROP TABLE notes' });
  });

  it('work for every shipped report that has them, also as a guest', async () => {
    const scope = await readScope(store.connection, { ...SPAN, origin: ['study', "o'crawl"] });
    const [guest, without] = [new Guest(store.connection, true), []];
    for (const report of SHIPPED_REPORTS.map(shippedReport)) {
      if (lackedBy(report.query, scope)) without.push(report.name);
      const sql = await queryOf(
        store.connection,
        report,
        without.includes(report.name) ? { origins: [], ownViews: [] } : scope,
      );
      (await guest.run({ sql, format: 'TSV' })).body.destroy();
    }
    expect(without).toEqual(['levels', 'best-connected', 'pagerank', 'components', 'friendship-changes']);
  });

  it('are refused where they would be ignored or match nothing', async () => {
    await expect(rows('levels', SPAN)).rejects.toThrow('"levels" counts has no time');
    await expect(rows('clients', { origin: ['stduy'] })).rejects.toThrow('did you mean "study"');
  });

  it('still count whole days whose sightings are gone', async () => {
    await store.connection.execute({ sql: "ALTER TABLE _sightings DROP PARTITION '2026-01-02'" });
    expect(await counts('top-torrents', { ...SPAN, origin: ['study'] })).toEqual(['hybrid 5', 'plain 1']);
    expect((await counts('most-announced', SPAN)).sort()).toEqual(['hybrid 5', 'plain 5']);
  });
});

describe('a report file', () => {
  it('is read as it was written', () => {
    const text = fc.stringMatching(/^(Bars: |By: |Method:|-)?[\w(),é'-]{1,8}( [\w(),é:'-]{1,8}){0,3}$/);
    const column = fc.stringMatching(/^[\w(),é]{1,8}$/);
    const chart = fc.record({
      kind: fc.constantFrom(...CHART_KINDS),
      y: fc.array(column, { minLength: 1 }),
      x: column,
      by: fc.option(column, { nil: undefined }),
    });
    const query = fc.constantFrom('SELECT 1', "-- Line: x\nSELECT ';'", 'SELECT 1 -- end;');
    const report = fc.record({
      title: text,
      description: fc.oneof(text, fc.constant('')),
      method: fc.constant(''),
      chart: fc.option(chart, { nil: undefined }),
      query,
    });
    fc.assert(
      fc.property(report, (given) => void expect(parseReport(formatReport(given), 'name')).toEqual(given)),
      { seed: 1 },
    );
    expect(withoutSemicolon("SELECT ';' ; /* ; */ ;\n-- it's all;\n")).toBe("SELECT ';'");
  });

  it('may be typed and saved in any usual way', async () => {
    const clean = '-- Größen\n-- All.\n-- Bars: size, files\nSELECT name, size, file_count AS files FROM torrents\n';
    const variants = {
      'windows.SQL': `\ufeff${clean.replaceAll('\n', '\r\n')}`,
      'utf-16.sql': Buffer.from(`\ufeff${clean}`, 'utf16le'),
      'loose one.sql': `\n\n  --Größen\n--\n--  All.  \n-- BARS :Size ,  FILES\n\n${clean.split('\n')[3]};\n\n`,
    };
    for (const [name, content] of Object.entries(variants)) {
      write(name, content);
      const report = findReport(store.data, name);
      expect(report, name).toMatchObject({ title: 'Größen', description: 'All.', chart: { kind: 'bars' } });
      expect((await rows(report)).sort()).toEqual([
        ['hybrid', 3, 1],
        ['late', 4, 1],
        ['plain', 2, 1],
      ]);
    }
  });

  it("that is wrong names itself, hides no other, and has no more than a guest's rights", async () => {
    write('bare.sql', 'select 42 as answer');
    write('chart.sql', '-- Line: sise\nSELECT name, size FROM torrents');
    write('latin.sql', Buffer.from("SELECT 'é'", 'latin1'));
    write('reads.sql', 'SELECT * FROM weir._torrents');
    write('.#bare.sql', 'an editor left this');
    expect(allReports(store.data).filter(({ path }) => path)).toHaveLength(7);
    const { code, out, err } = await weir('report', '--data', store.data);
    expect([code, out]).toEqual([1, expect.stringMatching(/^bare\n\nanswer\n +42\n[^]*Top torrents/)]);
    expect(err).toMatch(/chart\.sql: .*did you mean "size"[^]*latin\.sql: not UTF-8[^]*reads\.sql: .*is private/);
  });
});
