import { html } from 'hono/html';
import { WeirError } from '../../base/errors.js';
import type { TextBlock } from '../../store/connection/text-rows.js';
import type { Report } from '../../store/reports/catalogue.js';
import { formatCell, isComputed, queryOf, readerOf } from '../../store/reports/run.js';
import { narrowingsOf } from '../../store/reports/scope.js';
import { emptyViews } from '../../store/schema/public-views.js';
import { originNames } from '../../store/sightings/origins.js';
import type { WebContext } from '../context.js';
import { download } from '../downloads.js';
import { reportOf, scopeOf, scopeOrMistake, typedScopeOf } from '../report-requests.js';
import type { AskedScope } from '../summaries.js';
import { userLink } from '../views/chains.js';
import { commandFor } from '../views/commands.js';
import { empty, page } from '../views/layout.js';
import { age, commandsOf, drawnParts, fillingOf, FILLINGS, reportLink, scopeForm } from '../views/report-parts.js';
import { rowsTable } from '../views/rows-table.js';
import { highlight, link, number, plain, type Markup } from '../views/text.js';

const MOST_ROWS = 1000;
const MOST_PARTS = 24;

export async function reportPage(c: WebContext): Promise<Response> {
  const report = reportOf(c);
  const format = c.req.query('format')?.toLowerCase();
  if (format) {
    const reader = readerOf({ connection: c.var.store, guest: c.var.guests.guest }, report);
    return download(reader, await queryOf(c.var.store, report, await scopeOf(c)), report.name, format);
  }
  const { scope, mistake } = await scopeOrMistake(c);
  const takes = narrowingsOf(report.query, scope);
  const origins = takes.origin ? await originNames(c.var.store) : [];
  const alert = (message: string): Markup => html`<p class="alert" role="alert">${plain(message)}</p>`;
  const content = mistake
    ? alert(mistake)
    : await findings(c, report, scope).catch((error: unknown) => {
        if (!(error instanceof WeirError)) throw error;
        c.status(400);
        return alert(error.message);
      });
  const body = html`<h1>${plain(report.title)}</h1>
    ${report.description && html`<p class="lead">${plain(report.description, 2000)}</p>`}
    ${scopeForm(reportLink(report, {}), typedScopeOf(c), takes.span, origins)} ${content}
    ${
      report.method &&
      html`<section class="card">
        <h2>Method</h2>
        <p>${report.method}</p>
      </section>`
    }
    ${await queryCard(c, report, scope)}
    <p class="muted">
      Also as <a href="${reportLink(report, { ...scope.typed }, '/api/v1/reports')}">JSON</a>, and with
      <code>${commandFor(c.var.location, 'report', report.name)}</code
      >.${report.path && html` It is the file <code>${plain(report.path)}</code>.`}
    </p>`;
  return page(c, { title: report.title, section: 'Reports' }, body);
}

async function findings(c: WebContext, report: Report, scope: AskedScope): Promise<Markup> {
  const summary = await c.var.summaries.of(report, scope);
  if (summary.rows.length === 0) {
    const filling = fillingOf(report, await emptyViews(c.var.store));
    if (!filling) return empty('No data', 'None of these rows is one that this report counts.');
    return empty('No data yet', `This report needs ${FILLINGS[filling].needs}.`, commandsOf(filling, c.var.location));
  }
  const parts = drawnParts(summary, scope);
  const isCut = summary.isCut || parts.length > MOST_PARTS || parts.some(({ rows }) => rows.length > MOST_ROWS);
  const cards = parts
    .slice(0, MOST_PARTS)
    .map((part) => html`<section class="card">${part.drawing}${table(part)}</section>`);
  const file = (format: string, name: string): Markup =>
    html`<a href="${reportLink(report, { ...scope.typed, format })}">${name}</a>`;
  return html`<div class="panels ${parts.length > 1 && 'several'}">${cards}</div>
    <div class="actions">
      ${age(summary)}
      <p class="muted">
        ${isCut && `The page shows up to ${number(MOST_ROWS)} rows of ${MOST_PARTS} sites.`} Download all rows as
        ${file('csv', 'CSV')}, ${file('jsonl', 'JSON Lines')} or ${file('parquet', 'Parquet')}.
      </p>
    </div>`;
}

async function queryCard(c: WebContext, report: Report, scope: AskedScope): Promise<Markup | false> {
  if (report.problem) return false;
  // The editor gets a computed report's figures as a table within its query, which is no use to read here.
  const sql = !isComputed(report) && (await queryOf(c.var.store, report, scope).catch(() => report.query));
  return html`<section class="card">
    <h2>The query</h2>
    ${sql ? html`<pre class="scroll" id="query-text"><code id="query">${sql}</code></pre>` : html`<p class="muted">It lays out figures that Weir computes.</p>`}
    <div class="actions">
      <a class="button" href="${link('/sql', { report: report.name, ...scope.typed })}">Open in the editor</a>
      ${sql && html`<button data-copy="query" hidden>Copy</button>`}
    </div>
  </section>`;
}

function table(part: TextBlock & { name?: string }): Markup | false {
  // A torrent's name links to it, so its hash need not be shown.
  const hasName = part.columns.some(({ name }) => name === 'torrent');
  const shown = [...part.columns.entries()].filter(([, { name }]) => name !== 'infohash' || !hasName);
  const headings = shown.map(([, { name, kind }]) => ({ name, isFigure: kind === 'number' }));
  const rows = part.rows.slice(0, MOST_ROWS).map((row) => shown.map(([at]) => cell(part, row, at)));
  return rows.length > 0 && rowsTable(headings, rows);
}

function cell(part: TextBlock & { name?: string }, row: (string | null)[], at: number): Markup {
  const text = formatCell(part, row, at);
  const of = (column: string): string => row[part.columns.findIndex(({ name }) => name === column)] ?? '';
  const hrefs = new Map([
    ['torrent', of('torrent') && /^[\da-f]+$/.test(of('infohash')) ? `/torrents/${of('infohash')}` : ''],
    ['user', userLink(of('site') || (part.name ?? ''), text)],
    ['category', link('/search', { category: text })],
  ]);
  const href = hrefs.get(part.columns[at]?.name ?? '');
  return href ? html`<a href="${href}">${highlight(text)}</a>` : highlight(text);
}
