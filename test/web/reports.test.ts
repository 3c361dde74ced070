import { beforeAll, describe, expect, it } from 'vitest';
import { selectRows } from '../../store/connection/connection.js';
import { SHIPPED_REPORTS, shippedReport } from '../../store/reports/catalogue.js';
import { hashOf } from '../support/events.js';
import { fileWith, parseLines, weir } from '../support/weir.js';
import { filledStore, NASTY, serving } from './site.js';

let store, url;
const json = async (path) => (await fetch(`${url}/api/v1${path}`)).json();

beforeAll(async () => {
  store = await filledStore();
  ({ url } = await serving(['serve', '--port', '0', '--data', store.data]));
});

describe('reports', () => {
  const [harbour, songs] = ['Harbour.Lights.S01E02.1080p.mkv', 'ＬＩＧＨＴhouse songs'];
  const expected = {
    'most-announced': [
      ['', 9, hashOf('unresolved')],
      [harbour, 6, hashOf(1)],
      [songs, 4, hashOf(2)],
      [NASTY, 1, hashOf(3)],
    ],
    'top-torrents': [
      [harbour, 6, hashOf(1)],
      [songs, 4, hashOf(2)],
      [NASTY, 1, hashOf(3)],
    ],
    trending: [
      ['', 9, 9, 0, hashOf('unresolved')],
      [songs, 4, 4, 0, hashOf(2)],
      [NASTY, 1, 1, 0, hashOf(3)],
    ],
    discoveries: [34, 0, 1].map((count, hour) => [`2026-01-01T0${hour}:00:00Z`, count]),
    'resolve-yield': [
      ['announce', 80, 5, 4],
      ['get_peers', 100, 1, 1],
    ],
    clients: [
      ['libtorrent', 7],
      ['unnamed', 3],
    ],
    messages: [
      ['ping', 9, 7, 2],
      ['reply', 3, 3, 0],
    ],
    traffic: [['2026-01-01T00:00:00Z', 0.2, 9, 3, 12]],
    categories: [
      ['book', 30, 3465],
      ['video', 2, 2 ** 31 + 6],
      ['audio', 1, 6144],
      ['image', 1, 1200],
      ['other', 1, 4],
    ],
    sizes: [
      ['under 1 MiB', 34, 10_819],
      ['1 to 10 GiB', 1, 2 ** 31],
    ],
    levels: [
      [0, 1, 'zoo.test'],
      [1, 3, 'zoo.test'],
      [2, 1, 'zoo.test'],
    ],
    'best-connected': [
      ['Otter', 3, 'zoo.test'],
      ['Heron', 2, 'zoo.test'],
      ['Badger', 1, 'zoo.test'],
    ],
  };

  it('counts what was stored', async () => {
    const found = {};
    for (const { name } of (await json('/reports')).reports)
      found[name] = (await json(`/reports/${name}`)).rows.map(Object.values);
    expect(found).toMatchObject(expected);
  });

  it('draws bars in the terminal, where names stay text', async () => {
    const { code, out } = await weir('report', '--data', store.data);
    expect(code).toBe(0);
    expect(out).toMatch(/\nlibtorrent +7 {2}█{24}\nunnamed +3 {2}█{10}▍\n/);
    expect(out.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
    expect((await weir('report', 'Most_Announced', '--format', 'csv', '--data', store.data)).out).toContain(
      `\n"'=1+1 <img`,
    );
  });

  it('prints a query that "weir sql" runs', async () => {
    const { out } = await weir('report', 'trending', '--sql');
    const result = await weir('sql', '--data', store.data, '--format', 'jsonl', out);
    expect(parseLines(result.out).map(Object.values)).toEqual(expected.trending);
    // Inside double quotes, a shell would act on these.
    for (const name of SHIPPED_REPORTS) expect(shippedReport(name).query, name).not.toMatch(/["`$\\]|![^=]/);
  });

  it('shows a hash where the name is unknown, and links only to stored torrents', async () => {
    const page = await (await fetch(`${url}/reports/most-announced`)).text();
    expect(page).toContain(`<bdi>${hashOf('unresolved')}</bdi>`);
    expect(page).not.toContain(`/torrents/${hashOf('unresolved')}`);
    expect(page).toContain(`/torrents/${hashOf(1)}`);
  });

  it('gives its rows as CSV, in which names stay text, and as Parquet', async () => {
    const csv = await fetch(`${url}/reports/most-announced?format=csv`);
    expect(csv.headers.get('content-disposition')).toBe('attachment; filename="most-announced.csv"');
    expect(await csv.text()).toBe(
      (await weir('report', 'most-announced', '--format', 'csv', '--data', store.data)).out,
    );
    const parquet = await (await fetch(`${url}/reports/most-announced?format=Parquet`)).arrayBuffer();
    const sql = `SELECT * FROM file('${fileWith('rows.parquet', Buffer.from(parquet))}')`;
    expect((await selectRows(store.connection, { sql })).map(Object.values)).toEqual(expected['most-announced']);
    expect((await fetch(`${url}/reports/most-announced?format=xls`)).status).toBe(400);
  });

  it('suggests a name', async () => {
    expect(await weir('report', 'trendng')).toMatchObject({
      code: 2,
      err: expect.stringContaining('did you mean "trending"'),
    });
  });
});
