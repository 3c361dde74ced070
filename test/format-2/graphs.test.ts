import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { beforeAll, expect, it } from 'vitest';
import { selectRows } from '../../store/connection/connection.js';
import { openStore } from '../../store/open.js';
import { rootsMigration } from '../../store/schema/migrations/015-roots.js';
import { crawl, optionsOf } from '../support/crawl.js';
import { atEnd, scratch } from '../support/scratch.js';
import { set, start } from '../support/weir.js';
import { moveOn, PARAMS, startSites } from './graph-sites.mjs';

const saved = scratch();
const data = join(saved, 'data');
let sites, connection;
beforeAll(async () => {
  execFileSync('tar', [
    '--no-same-owner',
    '-xzf',
    fileURLToPath(new URL('graphs.tar.gz', import.meta.url)),
    '-C',
    saved,
  ]);
  moveOn((sites = await startSites()));
  connection = await openStore({ data });
  atEnd(() => (sites.close(), connection.close()));
});

/** Gives the lists that it asked for. */
async function run(pipeline, more = {}) {
  const args = ['run', pipeline, '--data', data, ...set({ ...PARAMS[pipeline], ...more })];
  expect(await start(args, { env: sites.env }).ended).toMatchObject({ code: 0 });
  return sites.requests.splice(0).filter((path) => !/lookup|getProfile/.test(path));
}

async function graphOf(site) {
  const lines = (text, view) => `(SELECT groupArraySorted(99)(${text}) FROM ${view} WHERE site = {site:String})`;
  const sql = `SELECT ${lines("concatWithSeparator(' ', arrayStringConcat(path, '>'), fields['handle'], status)", 'users')} AS users,
    ${lines("user || '>' || friend", 'friendships')} AS links,
    ${lines("concatWithSeparator(' ', user, change, friend)", 'friendship_changes')} AS changes`;
  const [graph] = await selectRows(connection, { sql, params: { site } });
  return JSON.parse(JSON.stringify(graph).replaceAll('did:plc:', '#'));
}

const BLUESKY = {
  users: [
    '#ann ann.bsky.test fetched',
    '#ann>#bo bo.bsky.test fetched',
    '#ann>#cy cy.bsky.test fetched',
    '#ann>#lapsed  fetched',
  ],
  links: ['#ann>#bo', '#ann>#cy', '#ann>#lapsed', '#bo>#ann', '#bo>#cy', '#cy>#ann', '#cy>#bo', '#lapsed>#cy'],
  // Di had left the graph, so no DID is known.
  changes: ['#bo removed di.bsky.test', '#cy added #bo'],
};

it('gives a Bluesky graph its DIDs, also when the upgrade is repeated', async () => {
  expect(await graphOf('bsky.app')).toEqual(BLUESKY);
  for (const sql of rootsMigration.statements) await connection.execute({ sql });
  await rootsMigration.rewrite(connection);
  expect(await graphOf('bsky.app')).toEqual(BLUESKY);
  expect(await selectRows(connection, { sql: "SELECT url FROM users WHERE name = 'did:plc:bo'" })).toEqual([
    { url: 'https://bsky.app/profile/did:plc:bo' },
  ]);
});

it('goes on from its saved pages, and finds only the true change when two users swap handles', async () => {
  expect(await run('bluesky')).toEqual([]);
  expect(await graphOf('bsky.app')).toEqual(BLUESKY);
  Object.assign(sites.handles, { bo: 'cy.bsky.test', cy: 'bo.bsky.test' });
  sites.follows.lapsed = ['cy', 'ann'];
  await run('bluesky', { max_age: 0 });
  expect(await graphOf('bsky.app')).toEqual({
    users: BLUESKY.users.with(1, '#ann>#bo cy.bsky.test fetched').with(2, '#ann>#cy bo.bsky.test fetched'),
    links: [...BLUESKY.links, '#lapsed>#ann'].sort(),
    changes: [...BLUESKY.changes, '#lapsed added #ann'],
  });
});

it('replays a recording that asked by handle', async () => {
  const { statuses } = await crawl(optionsOf('bluesky', { ...PARAMS.bluesky, warc: [join(saved, 'bluesky.warc.gz')] }));
  expect(statuses).toEqual(Object.fromEntries(['ann', 'bo', 'cy', 'lapsed'].map((id) => [`did:plc:${id}`, 'fetched'])));
});

it("tells from Mastodon's saved pages which lists are partial", async () => {
  expect(await run('mastodon')).toEqual([]);
  const { users, changes } = await graphOf('mastodon.localhost');
  expect([users.map((line) => line.replace(/^\S+ /, '')), changes]).toEqual([
    ['ann fetched', 'bo fetched', 'shy partial', 'far@marsh.test partial'],
    [],
  ]);
});

it('keeps the first root beside a second, and parts the ids that were taken for one', async () => {
  expect((await run('friends', { root: 'Xia' })).sort()).toEqual(['/Ab3X', '/Xia', '/aB3x']);
  const graph = {
    users: ['Ann  fetched', 'Ann>Bo  fetched', 'Ann>Bo>Ab3X  fetched', 'Ann>aB3x  fetched', 'Xia  fetched'],
    links: ['Ab3X>Bo', 'Ann>Bo', 'Ann>aB3x', 'Bo>Ab3X', 'Bo>Ann', 'Xia>Bo', 'aB3x>Ann'],
    changes: [],
  };
  expect(await graphOf('ids.localhost')).toEqual(graph);
  expect(await run('friends')).toEqual([]);
  expect(await graphOf('ids.localhost')).toEqual(graph);
});
