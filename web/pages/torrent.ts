import { html } from 'hono/html';
import { z } from 'zod';
import { formatSize } from '../../base/quantities.js';
import { parseTyped, termsOf, wholeNumber } from '../../store/search/filters.js';
import { activityOf, filesToShow, swarmHistory, type Activity, type Estimate } from '../../store/torrents/details.js';
import type { WebContext } from '../context.js';
import { torrentOf } from '../queries.js';
import { columnChart, figure } from '../views/charts.js';
import { fileTree } from '../views/file-tree.js';
import { facts, page, pager } from '../views/layout.js';
import { counted, highlight, link, minuteOf, number, type Markup } from '../views/text.js';
import { tags } from '../views/torrent-list.js';

const FILES_PER_PAGE = 1000;
const FEW_FILES = 10;
const LONGEST_LINKED = 200;
const SECONDS = { day: 86_400, hour: 3600, minute: 60, second: 1 };
const parameters = z.object({
  q: z.string().max(4096).default(''),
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
  const { q, offset } = parseTyped(parameters, c.req.query());
  const torrent = await torrentOf(c);
  const { infohash, infohash_v2, seeders, leechers, comment } = torrent;
  const file_count = torrent.file_count ?? 0;
  const terms = termsOf(q);
  const [{ files, count }, activity, estimates] = await Promise.all([
    filesToShow(c.var.store, infohash, { offset, limit: FILES_PER_PAGE, terms }),
    activityOf(c.var.store, torrent),
    swarmHistory(c.var.store, torrent),
  ]);
  const name = torrent.name.trim() || infohash;
  const end = offset + files.length;
  const from = (start: number): string => `${link(`/torrents/${infohash}`, { q, offset: Math.max(0, start) })}#files`;
  const body = html`<h1>${highlight(name, terms)}</h1>
    <div class="actions">
      <a class="button primary" href="${torrent.magnet}">Open magnet link</a>
      <button data-copy="magnet" hidden>Copy link</button>
      ${tags(torrent)}
    </div>
    <input id="magnet" class="magnet-text" value="${torrent.magnet}" aria-label="Magnet link" readonly />
    <section class="card">
      ${facts({
        Title: torrent.title !== '' && highlight(torrent.title),
        Year: torrent.year !== null && String(torrent.year),
        Codec: torrent.codec !== '' && torrent.codec,
        Size: torrent.size !== null && formatSize(torrent.size),
        Files: file_count > 0 && number(file_count),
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
    <section class="card" id="files">
      <h2>Files</h2>
      ${(file_count > FEW_FILES || terms.length > 0) && fileFinder(infohash, q)}
      ${terms.length > 0 && offset === 0 && html`<p class="muted" role="status">${number(count)} of ${counted(file_count, 'file')}. <a href="/torrents/${infohash}#files">Show all</a></p>`}
      ${file_count === 0 && html`<p class="muted">It was imported without its files. A crawl that meets it adds them.</p>`}
      ${fileTree(files, terms, files.length === file_count)}
      ${pager(
        `${number(Math.min(offset + 1, end))} to ${number(end)} of ${number(count)}`,
        offset > 0 && from(offset - FILES_PER_PAGE),
        end < count && from(end),
      )}
    </section>`;
  return page(c, { title: name, section: 'Search' }, body);
}

function fileFinder(infohash: string, q: string): Markup {
  return html`<form class="query finder" action="/torrents/${infohash}#files" role="search" autocomplete="off">
    <input type="search" name="q" value="${q}" aria-label="Find a file" placeholder="Find a file" spellcheck="false" />
    <button>Find</button>
  </form>`;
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
