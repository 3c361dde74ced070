import { html } from 'hono/html';
import { HTTPException } from 'hono/http-exception';
import { z } from 'zod';
import { formatSize } from '../../base/quantities.js';
import { parseMagnetOrHash } from '../../protocols/magnet.js';
import { parseTyped, typedFilters, wholeNumber } from '../../store/search/filters.js';
import {
  activityOf,
  swarmHistory,
  type Activity,
  type Estimate,
  type TorrentRow,
} from '../../store/torrents/details.js';
import type { WebContext } from '../context.js';
import { torrentOf } from '../queries.js';
import { absentTorrent } from '../views/absent-torrent.js';
import { columnChart, figure } from '../views/charts.js';
import { filesCard } from '../views/files-card.js';
import { facts, page } from '../views/layout.js';
import { FAKE_WARNING, tags, titleTag } from '../views/tags.js';
import { counted, highlight, link, minuteOf, number, termsToMark, type Markup } from '../views/text.js';

const LONGEST_LINKED = 200;
const SECONDS = { day: 86_400, hour: 3600, minute: 60, second: 1 };
const parameters = z.object({
  q: z.string().max(4096).default(''),
  match: typedFilters.shape.match,
  offset: wholeNumber(0, 2 ** 31).default(0),
});

function itemsOf(text: string): string[] {
  try {
    return z.array(z.string()).min(1).parse(JSON.parse(text));
  } catch {
    return [text];
  }
}

export async function torrentPage(c: WebContext): Promise<Response> {
  try {
    const torrent = await torrentOf(c);
    return await (c.var.removals.isErasing(torrent.infohash)
      ? absentPage(c, torrent.infohash)
      : storedPage(c, torrent));
  } catch (error) {
    const hash = parseMagnetOrHash(c.req.param('hash') ?? '');
    if (!hash || !(error instanceof HTTPException && error.status === 404)) throw error;
    return absentPage(c, hash);
  }
}

async function absentPage(c: WebContext, hash: string): Promise<Response> {
  c.status(404);
  return page(c, { title: hash, section: 'Search' }, await absentTorrent(c, hash));
}

async function storedPage(c: WebContext, torrent: TorrentRow): Promise<Response> {
  const { q: text, match, offset } = parseTyped(parameters, c.req.query());
  const { infohash, infohash_v2, seeders, leechers, comment, title, year, codec, file_count } = torrent;
  const [files, activity, estimates] = await Promise.all([
    filesCard(c, torrent, { text, match }, offset),
    activityOf(c.var.store, torrent),
    swarmHistory(c.var.store, torrent),
  ]);
  const name = torrent.name.trim() || infohash;
  const filter = (label: string, filters: Record<string, string>): Markup =>
    html`<a href="${link('/search', filters)}">${highlight(label)}</a>`;
  const body = html`<h1>${highlight(name, termsToMark({ text, match }))}</h1>
    ${torrent.content === 'fake' && html`<p class="alert">${FAKE_WARNING}</p>`}
    <div class="actions" data-infohash="${infohash}">
      <a class="button primary" href="${torrent.magnet}">Open magnet link</a>
      <button data-copy="magnet" hidden>Copy link</button>
      ${tags(torrent)}
      ${c.var.isOwner && html`<button data-removal="remove" title="Remove it, and keep it out">Remove</button>`}
    </div>
    <input id="magnet" class="magnet-text" value="${torrent.magnet}" aria-label="Magnet link" readonly />
    <section class="card">
      ${facts({
        Title: title !== '' && (titleTag(torrent) || filter(title, { title: `"${title.replaceAll('"', ' ')}"` })),
        Year: year !== null && filter(String(year), { year: String(year) }),
        Codec: codec !== '' && filter(codec, { codec }),
        Size: torrent.size !== null && formatSize(torrent.size),
        Files: file_count !== null && number(file_count),
        Announces: number(torrent.announces),
        'Swarm, estimated': seeders !== null && `${counted(seeders, 'seeder')}, ${counted(leechers ?? 0, 'leecher')}`,
        'First seen': minuteOf(torrent.first_seen),
        'Last seen': minuteOf(torrent.last_seen),
      })}
      ${facts({
        'Info-hash': html`<code>${infohash}</code>`,
        'Info-hash v2': infohash_v2 !== '' && html`<code>${infohash_v2}</code>`,
        Comment: comment !== '' && highlight(comment),
      })}
    </section>
    ${storedFields(torrent.fields)} ${swarm(estimates)}
    <section class="card">${sightings(activity)}</section>
    ${files}`;
  return page(c, { title: name, section: 'Search' }, body);
}

/** Each value leads to the other torrents that have it. */
function storedFields(fields: Record<string, string>): Markup | false {
  const finder = (name: string, value: string): Markup =>
    value.length > LONGEST_LINKED
      ? highlight(value)
      : html`<a href="${link('/search', { field: `${name}=${value}` })}">${highlight(value)}</a>`;
  const entries = Object.entries(fields).map(([name, text]): [string, Markup] => [
    name,
    html`${itemsOf(text).map((value, at) => html`${at > 0 && ', '}${finder(name, value)}`)}`,
  ]);
  return (
    entries.length > 0 &&
    html`<section class="card" id="fields">
      <h2>Fields</h2>
      ${facts(Object.fromEntries(entries))}
    </section>`
  );
}

/** One estimate is no history, and the facts above have it. */
function swarm(estimates: readonly Estimate[]): Markup | false {
  if (estimates.length < 2) return false;
  const chart = figure({
    kind: 'line',
    x: { name: '', kind: 'time' },
    labels: estimates.map(({ time }) => time),
    series: (['seeders', 'leechers'] as const).map((name) => ({
      name,
      points: estimates.map((estimate, at) => [at, estimate[name]]),
    })),
  });
  return html`<section class="card" id="swarm">
    <h2>Swarm</h2>
    <p class="muted">Estimated from the DHT, in UTC</p>
    ${chart}
  </section>`;
}

function sightings({ step, buckets }: Activity): Markup {
  if (buckets.length === 0) {
    return html`<h2>Sightings</h2>
      <p class="muted">The store has no DHT message that names this torrent.</p>`;
  }
  const [unit, seconds] = Object.entries(SECONDS).find(([, length]) => step >= length) ?? ['second', 1];
  const shown = { day: 10, second: 19 }[unit] ?? 16;
  const columns = buckets.map(({ time, announce, get_peers, sample }) => ({
    label: time.slice(0, shown).replace('T', ' '),
    values: [announce, get_peers, sample],
  }));
  return html`<h2>Sightings</h2>
    <p class="muted">Per ${step === seconds ? unit : counted(step / seconds, unit)}, in UTC</p>
    ${columnChart(columns, ['announces', 'lookups', 'samples'])}`;
}
