import { beforeAll, expect, it } from 'vitest';
import { selectRows } from '../../store/connection/connection.js';
import { removeCrawl, shownCrawls } from '../../store/graph/readings.js';
import { chainsFromRoot } from '../../store/graph/roots.js';
import { lookUp, similarUsers } from '../../store/graph/users.js';
import { T0 } from '../support/events.js';
import { eventsOf } from '../support/friend-site.js';
import { scratch } from '../support/scratch.js';
import { testStore } from '../support/stored.js';
import { sql, weir } from '../support/weir.js';

let store;
beforeAll(async () => void (store = await testStore()));

let crawls = 0;
/** Stores a crawl that is later than all before it. `about` has further fields for users' events. */
function crawled(site, graph, root, { about = {}, ...shared } = {}) {
  const ofCrawl = { crawl: `crawl${++crawls}`, time: T0 + 10 * crawls, lists_read: 2, whole: true, ...shared };
  return store.add(eventsOf(site, graph, root, ofCrawl).map((event) => ({ ...event, ...about[event.name] })));
}

async function shown(site) {
  const lines = (text, view) =>
    `(SELECT arrayStringConcat(groupArraySorted(99)(${text}), ' ') FROM ${view} WHERE site = '${site}')`;
  const sql = `SELECT ${lines("arrayStringConcat(path, '>')", 'users')} AS paths,
    ${lines("user || '>' || friend", 'friendships')} AS links, ${lines('friend', 'friendship_changes')} AS changes`;
  return (await selectRows(store.connection, { sql }))[0];
}

async function answer(site, name, rootName) {
  const find = async (typed) => (await lookUp(store.connection, typed, site)).users[0];
  const found = await chainsFromRoot(store.connection, {
    user: await find(name),
    root: rootName && (await find(rootName)),
  });
  return found && [found.chains[0].join('>'), found.doubt];
}

const removed = (friend) => ({ changes: [{ friend, change: 'removed', time: '2026-01-05T10:00:00.000Z' }] });

it('takes each list from the crawl that read it last, once that is whole', async () => {
  await crawled('fresh', { a: ['b'], b: ['c', 'd'], d: ['c'] }, 'a');
  const second = [{ x: ['b'], b: ['d'] }, 'x'];
  const about = { b: removed('c'), d: { status: 'queued' } };
  await crawled('fresh', ...second, { about, whole: false });
  expect(await shown('fresh')).toEqual({ paths: 'a a>b a>b>c a>b>d x', links: 'a>b b>c b>d d>c x>b', changes: '' });
  await crawled('fresh', ...second, { about });
  expect(await shown('fresh')).toMatchObject({ links: 'a>b b>d d>c x>b', changes: 'c' });
  expect([await answer('fresh', 'c'), await answer('fresh', 'c', 'x'), await answer('fresh', 'a', 'x')]).toEqual([
    ['a>b>d>c', undefined],
    ['x>b>d>c', undefined],
    undefined,
  ]);
});

it('finds the nearest root by the latest lists, whichever crawl read them', async () => {
  await crawled('moved', { a: ['b'], b: ['z'] }, 'a');
  await crawled('moved', { m: ['n'], n: ['o'], o: ['z'] }, 'm');
  await crawled('moved', { x: ['y'], y: ['b'], b: [] }, 'x');
  expect(await answer('moved', 'z')).toEqual(['m>n>o>z', undefined]);
  await crawled('moved', { x: ['y'], y: ['b', 'n'], n: ['z'] }, 'x');
  expect([await answer('moved', 'z'), await answer('moved', 'x')]).toEqual([
    ['m>n>z', undefined],
    ['x', undefined],
  ]);
});

it('replaces only the crawl of the same root, and keeps the history of a removed one', async () => {
  await crawled('replaced', { a: ['b'] }, 'a');
  await crawled('replaced', { x: ['y'] }, 'x');
  await crawled('replaced', { a: ['c'] }, 'a', { about: { a: removed('b') } });
  expect(await shown('replaced')).toEqual({ paths: 'a a>c x x>y', links: 'a>c x>y', changes: 'b' });
  await removeCrawl(store.connection, (await shownCrawls(store.connection, 'replaced'))[0]);
  expect(await shown('replaced')).toEqual({ paths: 'x x>y', links: 'x>y', changes: 'b' });
});

const remove = async (site, key) =>
  removeCrawl(
    store.connection,
    (await shownCrawls(store.connection, site)).find(({ root }) => root === key),
  );
const queued = { status: 'queued' };

async function levels(site, root) {
  const sql = `SELECT arrayStringConcat(path, '>') AS line FROM user_levels WHERE site = '${site}' AND root = '${root}' ORDER BY line`;
  return (await selectRows(store.connection, { sql })).map(({ line }) => line).join(' ');
}

it("follows another root's changes in its levels, and keeps them when that root goes", async () => {
  await crawled('ended', { a: ['b'], b: ['c', 'd', 'gone'], d: ['c'], gone: ['far'] }, 'a');
  await crawled('ended', { x: ['b'], b: ['d', 'new'], d: ['c'], new: ['c'] }, 'x');
  const paths = 'a a>b a>b>d a>b>d>c a>b>new';
  expect([await levels('ended', 'a'), (await shown('ended')).paths]).toEqual([paths, `${paths} x`]);
  await remove('ended', 'x');
  expect(await shown('ended')).toMatchObject({ paths, links: 'a>b b>d b>new d>c new>c' });
  await crawled('ended', { a: ['c'] }, 'a');
  const sql = "SELECT uniqExact(crawl) AS crawls FROM _users WHERE site = 'ended'";
  expect([await levels('ended', 'a'), await selectRows(store.connection, { sql })]).toEqual(['a a>c', [{ crawls: 1 }]]);
});

it('brings back no old list of a user who had dropped out, nor when a root no longer reaches them', async () => {
  await crawled('back', { a: ['b'], b: ['u'], u: ['old'] }, 'a');
  await crawled('back', { x: ['b', 'u'], b: [], u: [] }, 'x');
  await crawled('back', { x: ['y'] }, 'x');
  expect((await shown('back')).links).toBe('a>b x>y');
  await crawled('back', { x: ['b'], b: ['u'] }, 'x', { about: { u: queued } });
  expect(await shown('back')).toMatchObject({ paths: 'a a>b a>b>u x', links: 'a>b b>u x>b' });
});

it('keeps a root to its last level, and takes nobody from it for a list that failed', async () => {
  await crawled('bounded', { a: ['b', 'f'], b: ['c'], f: ['g'] }, 'a', { about: { c: queued, g: queued } });
  await crawled('bounded', { b: ['n', 'f'], n: ['far'] }, 'b', { about: { f: { status: 'failed' } } });
  await remove('bounded', 'b');
  expect(await shown('bounded')).toMatchObject({ paths: 'a a>b a>b>n a>f a>f>g', links: 'a>b a>f b>f b>n f>g' });
});

it('brings an unfinished crawl up to date too', async () => {
  await crawled('stopped', { a: ['b'], b: ['c'] }, 'a', { whole: false });
  await crawled('stopped', { x: ['b'], b: ['d'] }, 'x');
  await remove('stopped', 'x');
  expect(await shown('stopped')).toMatchObject({ paths: 'a a>b a>b>d', links: 'a>b b>d' });
});

it('comes to the same levels when events arrive after the end of their crawl', async () => {
  const of = (crawl, time) => ({ crawl, time: T0 + time, lists_read: 2 });
  const first = eventsOf('late', { a: ['b', 'p'], b: ['c'], p: ['q'] }, 'a', of('first', 0));
  const second = eventsOf('late', { x: ['b'], b: ['d', 'e'] }, 'x', of('second', 10));
  const events = [...first, ...second].map((event) => ({
    ...event,
    whole: event.status === 'fetched' && !event.level,
  }));
  const isLate = ({ name, friend }) => name === 'q' || friend === 'e';
  await store.add(events.filter((event) => !isLate(event)));
  await store.add(events.filter(isLate));
  expect(await levels('late', 'a')).toBe('a a>b a>b>d a>b>e a>p a>p>q');
});

it('gives a user one spelling in every view', async () => {
  await crawled('spelt', { a: ['Xia'], Xia: ['a'] }, 'a');
  await crawled('spelt', { xia: ['A'], A: ['xia'] }, 'xia');
  expect(await shown('spelt')).toMatchObject({ paths: 'a xia', links: 'a>xia xia>a' });
});

it('notes a partial list that could give a shorter chain', async () => {
  await crawled('short', { a: ['b', 'p'], b: ['c'], c: ['d'] }, 'a', { about: { p: { status: 'partial' } } });
  expect([await answer('short', 'c'), await answer('short', 'd')]).toEqual([
    ['a>b>c', undefined],
    ['a>b>c>d', 'A shorter chain may exist: 1 list is known only in part.'],
  ]);
});

it('gives DIDs to a graph by handle that comes from elsewhere, at the next crawl by DID', async () => {
  const about = { 'ann.test': { fields: { did: 'did:plc:a' } }, 'bo.test': { fields: { did: 'did:plc:b' } } };
  await crawled('sky', { 'ann.test': ['bo.test'] }, 'ann.test', { about });
  await crawled('sky', { 'did:plc:x': ['did:plc:b'] }, 'did:plc:x', {
    case_sensitive: true,
    about: { 'did:plc:b': { fields: { handle: 'bo.test' } } },
  });
  expect(await shown('sky')).toMatchObject({ paths: 'did:plc:a did:plc:a>did:plc:b did:plc:x' });
  expect(await answer('sky', '@bo.test', 'ann.test')).toEqual(['did:plc:a>did:plc:b', undefined]);
  expect(await similarUsers(store.connection, 'boo.test', 'sky')).toMatchObject([{ name: 'did:plc:b' }]);
});

it('does not take handles for similar because they end alike', async () => {
  await crawled('alike', { 'ann.bsky.social': ['otto.bsky.social'] }, 'ann.bsky.social');
  expect(await similarUsers(store.connection, 'oto.bsky.social', 'alike')).toMatchObject([
    { name: 'otto.bsky.social' },
  ]);
});

it('goes through a data set whole, and an anonymous one names nobody', async () => {
  const about = {
    Otterly: {
      fields: { handle: 'otterly.test' },
      changes: [{ ...removed('Molely').changes[0], handle: 'molely.test' }],
    },
  };
  await crawled('named', { Otterly: ['Heronly'], Heronly: ['Otterly'] }, 'Otterly', { about });
  await crawled('named', { Heronly: ['Otterly'], Otterly: ['Heronly'] }, 'Heronly');
  const [whole, hidden, data] = [scratch(), scratch(), scratch()];
  const views = ['users', 'user_levels', 'friendships', 'friendship_changes'];
  const query = `SELECT * FROM (${views.map((view) => `SELECT toJSONString(tuple(*)) AS row FROM ${view}`).join(' UNION ALL ')}) ORDER BY row`;
  expect(await weir('export', 'dataset', whole, '--data', store.data)).toMatchObject({ code: 0 });
  expect(await weir('import', whole, '--data', data)).toMatchObject({ code: 0 });
  const original = await selectRows(store.connection, { sql: query });
  expect(await sql(data, query)).toEqual(original);

  const other = scratch();
  await weir('export', 'dataset', hidden, '--anonymise', '--data', store.data);
  await weir('import', hidden, '--data', other);
  const anonymous = await sql(other, query);
  expect([anonymous.length, /ly\b|plc/i.test(JSON.stringify(anonymous))]).toEqual([original.length, false]);
});
