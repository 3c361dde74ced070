// What a report's page and the overview of reports share.

import { html } from 'hono/html';
import type { TextBlock } from '../../store/connection/text-rows.js';
import type { StoreLocation } from '../../store/open.js';
import type { Report } from '../../store/reports/catalogue.js';
import { formatCell, partsOf, viewsOf } from '../../store/reports/run.js';
import type { Scope, TypedScope } from '../../store/reports/scope.js';
import { MEANINGS, type Filling } from '../../store/schema/meanings.js';
import { chartOf } from '../browser/chart-data.js';
import type { Summary } from '../summaries.js';
import { figure } from './charts.js';
import { commandFor, PUBLIC_CRAWL } from './commands.js';
import { link, plain, type Markup } from './text.js';

const FRESH_SECONDS = 3;

/** What a report waits for, and the commands that bring it. */
export const FILLINGS: Record<Filling, { needs: string; commands: Record<string, string> }> = {
  torrents: {
    needs: 'stored torrents',
    commands: { sample: 'adds a few invented ones', 'import PATH': "stores .torrent files, or another crawler's dump" },
  },
  traffic: { needs: 'DHT traffic', commands: { 'replay FILE': 'reads a packet capture', 'run dht': PUBLIC_CRAWL } },
  messages: {
    needs: 'whole DHT messages, which are stored only on request',
    commands: { 'replay FILE --set messages=true': 'reads a capture. A crawl takes the same option' },
  },
  friends: { needs: 'friend lists', commands: { 'run friends': 'crawls a site, as docs/friends.md describes' } },
  changes: {
    needs: 'two whole crawls of one site',
    commands: { 'run friends': 'reads the lists again. See docs/friends.md' },
  },
  swarms: { needs: 'estimates of swarms', commands: { 'run swarms --set paths=FILE': 'follows a list of links' } },
  purge: { needs: 'purged hashes', commands: { 'purge --search TERMS': 'removes torrents, and keeps them out' } },
};

/** What would fill the first of a report's views that is empty. */
export function fillingOf(report: Report, emptyViews: string[]): Filling | undefined {
  return MEANINGS[viewsOf(report).find((view) => emptyViews.includes(view)) ?? '']?.filling;
}

export function commandsOf(filling: Filling, location: StoreLocation): Record<string, string> {
  const commands = Object.entries(FILLINGS[filling].commands);
  return Object.fromEntries(commands.map(([words, effect]) => [commandFor(location, words), effect]));
}

export const reportLink = ({ name }: Report, values: Parameters<typeof link>[1], base = '/reports'): string =>
  link(`${base}/${encodeURIComponent(name)}`, values);

export const ageOf = ({ countedAt }: Summary): number => Math.round((Date.now() - countedAt) / 1000);

export function age(summary: Summary): Markup | false {
  const isWorthSaying = summary.isOutdated ?? ageOf(summary) > FRESH_SECONDS;
  return (
    isWorthSaying &&
    html`<p class="muted">${summary.isOutdated && 'Still counting. '}As of ${ageOf(summary)} s ago.</p>`
  );
}

/** Each site or origin with its own name and chart. `mostBars` shortens a ranking. */
export function drawnParts(summary: Summary, scope: Scope, mostBars = Infinity): (TextBlock & { drawing: Markup })[] {
  const { chart } = summary;
  const parts = partsOf(summary, scope);
  const charts = parts.map(
    (part) =>
      chart && chartOf({ ...part, rows: labelled(part, chart.x, chart.kind === 'bars' ? mostBars : Infinity) }, chart),
  );
  // Origins are drawn to one scale, since they are to be compared.
  const values = charts.flatMap(
    (one) => one?.series.flatMap(({ points }) => points.map(([, value]) => value ?? 0)) ?? [],
  );
  const most = scope.origins.length > 1 ? values.reduce((a, b) => Math.max(a, b), 0) : undefined;
  return parts.map((part, index) => {
    const drawn = charts[index];
    const content = part.rows.length === 0 ? html`<p class="muted">No data.</p>` : drawn && figure({ ...drawn, most });
    return {
      ...part,
      drawing: html`${part.name !== undefined && html`<h3><bdi>${plain(part.name)}</bdi></h3>`}${content}`,
    };
  });
}

function labelled(part: TextBlock, x: string, most: number): TextBlock['rows'] {
  const isText = (at: number): boolean => part.columns[at]?.kind === 'text';
  const label = (row: (string | null)[], at: number): string =>
    plain(part.columns[at]?.name === x ? formatCell(part, row, at) : (row[at] ?? ''));
  return part.rows.slice(0, most).map((row) => row.map((cell, at) => (isText(at) ? label(row, at) : cell)));
}

export function scopeForm(action: string, typed: TypedScope, hasSpan: boolean, origins: string[]): Markup | false {
  const field = (name: 'since' | 'until', label: string, example: string): Markup =>
    html`<label
      >${label} <input name="${name}" value="${typed[name]}" placeholder="${example}" autocomplete="off"
    /></label>`;
  const choice = (label: string, none: string, chosen: string | undefined): Markup =>
    html`<label>
      ${label}
      <select name="origin">
        <option value="">${none}</option>
        ${origins.map((name) => html`<option value="${name}" ${name === chosen && 'selected'}>${plain(name, 80)}</option>`)}
      </select>
    </label>`;
  return (
    (hasSpan || origins.length > 0) &&
    html`<form class="scope" action="${action}">
      ${hasSpan && [field('since', 'From (UTC)', '7d, or a day'), field('until', 'Until', '2026-01-31')]}
      ${origins.length > 0 && choice('Origin', 'All', typed.origin?.[0])}
      ${origins.length > 1 && choice('Beside', 'None', typed.origin?.[1])}
      <button>Show</button>
    </form>`
  );
}
