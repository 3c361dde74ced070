import { parseFeed } from 'feedsmith';
import { beforeAll, expect, it } from 'vitest';
import { hashOf, torrent } from '../support/events.js';
import { testStore } from '../support/stored.js';
import { servingHere } from './site.js';

/** Each has a short name for the tests, and the extension of its one file. */
const RELEASES = {
  episode: ["The.Otter's.Café.S02E05.1080p.WEB-DL.x264-POND", 'mkv'],
  double: ['Otters.Cafe.S02E05E06.720p.HDTV.x264-POND', 'mkv'],
  range: ['Otters Cafe S03E01-08 2160p', 'mkv'],
  packs: ['Otters Cafe Seasons 1-3 Complete', 'avi'],
  late: ['Otters.Cafe.S12E05.720p', 'mkv'],
  daily: ['Salt & Pebble 2026-01-31 720p', 'mp4'],
  anime: ['[PondSubs] Heron Days - 07 [1080p][0A1B2C3D]', 'mkv'],
  batch: ['[PondSubs] Heron Days (01-12) [720p]', 'mkv'],
  sequel: ['[PondSubs] Heron Days S2 - 06 [720p]', 'mkv'],
  ungrouped: ['Reed Saga - 104 - The Weir', 'mkv'],
  film: ['Fjord.2021.2160p.BluRay.x265-POND', 'rar'],
  remake: ['Fjord (1984) DVD9', 'iso'],
  numbered: ['Lock 13 1995 1080p', 'mkv'],
  season: ['Open Season 2 (2008)', 'avi'],
  album: ['Marsh Choir - Low Water (2019)', 'flac'],
  audiobook: ['The Long Sluice', 'm4b'],
  ebook: ['The Long Sluice', 'epub'],
  comic: ['Captain Coot 012 (2020)', 'cbz'],
  adult: ['Lockkeepers XXX 2020 1080p', 'mp4'],
  reissue: ['Reed Band - Reed Band (2011 Remaster)', 'flac'],
  fake: ['Fjord.2021.1080p.WEBRip.x264', 'exe'],
  rip: ['Fjord 2021 720p', 'mkv'],
  abroad: ["The Otter's Cafe S09E01 576p", 'mkv'],
  program: ['Sluice Planner 3.1', 'exe'],
};
const keyOf = new Map(Object.keys(RELEASES).map((key) => [hashOf(key), key]));

const IDS = { film: { imdb: 'tt0000021' }, episode: { tvdb: '7' }, abroad: { tvdb: '8' }, anime: { tvdb: '9' } };
const YEAR = 365 * 86_400e6;

let url, capsWithoutIds;
async function found(query) {
  const { items = [] } = parseFeed(await (await fetch(`${url}/api?${query}`)).text()).feed;
  return items.map(({ guid }) => keyOf.get(guid.value));
}

beforeAll(async () => {
  const store = await testStore();
  url = await servingHere(store);
  capsWithoutIds = await (await fetch(`${url}/api?t=caps`)).text();
  const swarm = (key, seeders, time = Date.now() * 1000) => ({
    type: 'swarm',
    time,
    infohash: hashOf(key),
    seeders,
    leechers: 2,
  });
  await store.add([
    ...Object.entries(RELEASES).map(([key, [name, extension]], n) =>
      torrent(n, { infohash: hashOf(key), name, files: [{ path: `a.${extension}`, size: 1 }], fields: IDS[key] }),
    ),
    swarm('episode', 9),
    swarm('double', 0),
    swarm('late', 500, Date.now() * 1000 - 3 * YEAR),
  ]);
});

it.each([
  ['t=tvsearch&cat=5030,5040&q=Otters Cafe&season=2&ep=5', 'episode double'],
  ['t=tvsearch&cat=5030,5040&q=Otters Cafe&season=2&ep=6', 'double'],
  ['t=tvsearch&q=Otters Cafe&season=S03&ep=E04', 'range'],
  ['t=tvsearch&cat=5030,5040&q=Otters Cafe&season=3', 'packs'],
  ['t=tvsearch&q=Otters Cafe&season=1', 'packs'],
  ['t=tvsearch&q=Otters Cafe&season=1&ep=5', ''],
  ['t=tvsearch&q=Otters Cafe&season=4', ''],
  ['t=tvsearch&q=Salt and Pebble&season=2026&ep=01/31', 'daily'],
  ['t=tvsearch&q=Salt and Pebble&season=2026&ep=01/30', ''],
  ['t=tvsearch&q=Salt and Pebble&season=2026', 'daily'],
  ['t=search&cat=5070&q=Heron Days 07', 'batch anime'],
  ['t=search&cat=5070&q=Heron Days 13', ''],
  ['t=search&cat=5070&q=Reed Saga 104', 'ungrouped'],
  ['t=tvsearch&cat=5030,5040&q=Heron Days&season=2&ep=6', 'sequel'],
  ['t=search&cat=2000&q=Fjord 2021', 'rip film'],
  ['t=movie&q=Fjord&year=1984', 'remake'],
  ['t=movie&cat=2045', 'film'],
  ['t=search&cat=2000&q=Lock 13', 'numbered'],
  ['t=movie&q=Open Season 2', 'season'],
  ['t=tvsearch&q=Open&season=2', ''],
  ['t=movie&imdbid=tt0000001', ''],
  ['t=movie&imdbid=tt0000001&q=Lock', 'numbered'],
  ['t=movie&imdbid=0000021', 'rip film'],
  ['t=movie&imdbid=tt0000021&tmdbid=5&cat=2045', 'film'],
  ['t=tvsearch&tvdbid=7&season=2&ep=5', 'episode double'],
  ['t=tvsearch&tvdbid=7&season=9', ''],
  ['t=tvsearch&tvdbid=8&season=9', 'abroad'],
  ['t=tvsearch&tvdbid=9&cat=5070&q=03', 'batch'],
  ['t=tvsearch&q=Heron Days&season=1&ep=7', 'batch anime'],
  ['t=tvsearch&q=Otters Cafe&season=2&ep=5&alive=1', 'episode'],
  ['t=music&artist=Reed Band&album=Reed Band&year=1975', 'reissue'],
  ['t=music&artist=Marsh Choir&year=1975', ''],
  ['t=music&cat=3010,3040&artist=Marsh Choir&album=Low Water', 'album'],
  ['t=book&cat=3030&title=Long Sluice', 'audiobook'],
  ['t=book&cat=7020&title=Long Sluice', 'ebook'],
  ['t=search&cat=7030', 'comic'],
  ['t=search&cat=6000', 'adult'],
  ['t=search&cat=2000,5000&q=Lockkeepers', ''],
  ['t=search&cat=4000', 'program fake'],
])('answers %s', async (query, wanted) => {
  expect((await found(query)).join(' ')).toBe(wanted);
});

it('selects by a category exactly the items that it labels with it', async () => {
  const [caps, all] = await Promise.all(['caps', 'search'].map(async (t) => (await fetch(`${url}/api?t=${t}`)).text()));
  const items = all.split('<item>').slice(1);
  const ids = [...caps.matchAll(/ id="(\d+)"/g)].map(([, id]) => id);
  expect(ids).toEqual(expect.arrayContaining(['3030', '5070', '6000', '7020', '7030']));
  for (const id of ids) {
    const labelled = items.filter((item) => item.includes(`name="category" value="${id}"`));
    const keys = labelled.map((item) => keyOf.get(/[0-9a-f]{40}/.exec(item)[0]));
    expect(await found(`t=search&cat=${id}`), id).toEqual(keys);
  }
});

it('leaves out a count of no seeders, which Sonarr would reject', async () => {
  const feed = await (await fetch(`${url}/api?t=tvsearch&q=Otters&season=2&ep=5`)).text();
  expect(feed.match(/name="(seeders|peers)" value="\d+"/g)).toEqual([
    'name="seeders" value="9"',
    'name="peers" value="11"',
  ]);
});

it('gives no estimate from years ago', async () => {
  const feed = await (await fetch(`${url}/api?t=tvsearch&q=Otters&season=12`)).text();
  expect([feed.includes('S12E05'), feed.includes('seeders')]).toEqual([true, false]);
});

it('offers the ids that some torrent has, and gives them', async () => {
  const offered = async (site) => (await (await fetch(`${site}/api?t=caps`)).text()).match(/"q,(season|year)[^"]*"/g);
  expect(await offered(url)).toEqual(['"q,season,ep,imdbid,tvdbid"', '"q,year,imdbid"']);
  expect(capsWithoutIds.match(/imdbid|tmdbid|tvdbid/)).toBeNull();
  expect(await (await fetch(`${url}/api?t=movie&cat=2045`)).text()).toContain('name="imdbid" value="tt0000021"');
});

it.each(['/api?t=movie', '/search.rss'])("links %s by the proxy's scheme", async (path) => {
  const schemes = async (headers) =>
    new Set((await (await fetch(url + path, { headers })).text()).match(/\w+(?=:\/\/127)/g));
  expect(await schemes({ 'X-Forwarded-Proto': 'HTTPS, http' })).toEqual(new Set(['https']));
  expect(await schemes({ 'X-Forwarded-Proto': 'javascript' })).toEqual(new Set(['http']));
});

it('names a parameter that it cannot read', async () => {
  const reply = await fetch(`${url}/api?t=tvsearch&season=two`);
  expect(await reply.text()).toContain('<error code="201" description="season: expected a whole number');
  expect(await (await fetch(`${url}/api?t=movie&imdbid=x'1`)).text()).toContain('imdbid: expected an id');
});
