// The share of real release names that Torznab finds, when it is asked as Sonarr and Radarr ask.
// usage: node bench/search/release-names.mjs [--no-files] [--misses] FILE.yml…
// The files are in the format of GuessIt's tests, such as episodes.yml and movies.yml from its package on PyPI.
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { parseFeed } from 'feedsmith';
import { parse } from 'yaml';
import { scratch } from '../support.mjs';
import { hashOf, START } from './corpus.mjs';
import { loadWeir, serveWeir } from './weir.mjs';

const [TV, ANIME, MOVIES] = ['5030,5040,5045', '5070', '2000'];
const flag = { type: 'boolean' };
const { values: flags, positionals: paths } = parseArgs({
  options: { 'no-files': flag, misses: flag },
  allowPositionals: true,
});

/** A path, or a case with options, has labels that the name alone doesn't give. */
function releasesIn(path) {
  const { __default__: defaults, ...cases } = parse(readFileSync(path, 'utf8'), { uniqueKeys: false });
  return Object.entries(cases)
    .filter(([name, labels]) => labels?.title && !labels.options && !/^[-+]|[/\\]/.test(name))
    .map(([name, labels]) => ({ ...defaults, ...labels, name }));
}

const cleanTitle = (title) =>
  String(title)
    .replace(/^the\s/i, '')
    .replaceAll('&', 'and')
    .replace(/['.`´‘’]/g, '')
    .normalize('NFD')
    .replace(/[\u0300-\u036f]/g, '')
    .normalize('NFC')
    .replace(/[^\p{L}\p{N}\p{M}]+/gu, ' ')
    .trim();

/** Of several seasons or episodes the last is asked for, since the first is easier to read. */
function requestFor({ type, title, year, date, ...labels }) {
  const [seasons, episodes] = [labels.season, labels.episode].map((numbers) => [numbers ?? []].flat());
  const [q, season, ep] = [cleanTitle(title), seasons.at(-1), episodes.at(-1)];
  if (type === 'movie') return year && ['film', { t: 'search', cat: MOVIES, q: `${q} ${year}` }];
  const ofTv = { t: 'tvsearch', cat: TV, q, season };
  if (season !== undefined && ep === undefined) return ['season', ofTv];
  if (season !== undefined) return [episodes.length > 1 ? 'several episodes' : 'episode', { ...ofTv, ep }];
  if (date) return ['daily show', { ...ofTv, season: date.slice(0, 4), ep: date.slice(5).replace('-', '/') }];
  return ep && ['absolute number', { t: 'search', cat: ANIME, q: `${q} ${String(ep).padStart(2, '0')}` }];
}

const releases = [...new Map(paths.flatMap(releasesIn).map((release) => [release.name, release])).values()];
const data = scratch();
await loadWeir(
  data,
  releases.map(({ name }, number) => ({
    ...{ v: 1, type: 'torrent', time: new Date(START + number).toISOString(), infohash: hashOf(number), name },
    ...{ size: 1e9, files: flags['no-files'] ? [] : [{ path: 'video.mkv', size: 1e9 }] },
  })),
);
const server = await serveWeir(data);
const shares = {};

async function count(kind, request, number) {
  const reply = await fetch(`${server.url}api?${new URLSearchParams(request)}`);
  const { items = [] } = parseFeed(await reply.text()).feed;
  const isFound = items.some(({ guid }) => guid.value === hashOf(number));
  const share = (shares[kind] ??= { asked: 0, found: 0 });
  share.asked++;
  share.found += isFound;
  if (flags.misses && isFound === (kind === 'wrong season'))
    console.log(`${kind}: ${releases[number].name}  <-  ${Object.values(request).slice(2).join(' | ')}`);
}

for (const [number, release] of releases.entries()) {
  const [kind, request] = requestFor(release) || [];
  if (!kind) continue;
  await count(kind, request, number);
  if (typeof request.season === 'number')
    await count('wrong season', { ...request, season: request.season + 1 }, number);
}
await server.stop();

const { 'wrong season': wrong, ...right } = shares;
const sum = (field) => Object.values(right).reduce((total, share) => total + share[field], 0);
console.table({ ...right, all: { asked: sum('asked'), found: sum('found') }, 'wrong season': wrong });
