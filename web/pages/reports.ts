import { html } from 'hono/html';
import { HTTPException } from 'hono/http-exception';
import { WeirError } from '../../base/errors.js';
import { allReports, type Report } from '../../store/reports/catalogue.js';
import { partsOf, viewsOf } from '../../store/reports/run.js';
import { lackedBy } from '../../store/reports/scope.js';
import type { Filling } from '../../store/schema/meanings.js';
import { countRows, emptyViews } from '../../store/schema/public-views.js';
import { originNames } from '../../store/sightings/origins.js';
import type { WebContext } from '../context.js';
import { scopeOrMistake, typedScopeOf } from '../report-requests.js';
import type { AskedScope } from '../summaries.js';
import { commandList, page } from '../views/layout.js';
import {
  age,
  ageOf,
  commandsOf,
  drawnParts,
  fillingOf,
  FILLINGS,
  reportLink,
  scopeForm,
} from '../views/report-parts.js';
import { rowsTable } from '../views/rows-table.js';
import { counted, link, number, plain, type Markup } from '../views/text.js';

/** Of a card's bars, each site or origin gets a share. */
const [BARS_IN_A_CARD, LEAST_BARS, MOST_PARTS] = [8, 3, 6];
const PATIENCE_MS = 2000;
const RELOAD_AFTER_SECONDS = 10;

export async function reportsPage(c: WebContext): Promise<Response> {
  const { store, location } = c.var;
  const [{ scope, mistake }, empty, origins] = await Promise.all([
    scopeOrMistake(c),
    emptyViews(store),
    originNames(store),
  ]);
  const all = mistake ? [] : allReports(location.data);
  const reports = all.filter((report) => report.problem ?? !lackedBy(report.query, scope));
  // What has nothing to read need not wait its turn to say so.
  const isIdle = (report: Report): boolean => !report.path && viewsOf(report).every((view) => empty.includes(view));
  const [tables, ...drawings] = await Promise.all([
    ownTables(c, scope),
    ...reports.map(async (report) => !isIdle(report) && preview(c, report, scope)),
  ]);
  const title = (report: Report, typed = scope.typed): Markup =>
    html`<a href="${reportLink(report, { ...typed })}">${plain(report.title)}</a>`;
  const cards = reports.map(
    (report, index) =>
      drawings[index] &&
      html`<section class="card">
        <h2>${title(report)}</h2>
        <p class="muted">${plain(report.description)}</p>
        ${drawings[index]}
      </section>`,
  );
  const waiting = (heading: string, titles: Markup[], commands: Record<string, string> = {}): Markup | false =>
    titles.length > 0 &&
    html`<section>
      <p>${heading}</p>
      <ul class="people">
        ${titles.map((one) => html`<li>${one}</li>`)}
      </ul>
      ${commandList(commands)}
    </section>`;
  const needing = (filling: Filling | undefined): Markup[] =>
    reports
      .filter((report, index) => !drawings[index] && fillingOf(report, empty) === filling)
      .map((one) => title(one));
  const withoutData = [
    ...(Object.keys(FILLINGS) as Filling[]).map((filling) =>
      waiting(`These need ${FILLINGS[filling].needs}:`, needing(filling), commandsOf(filling, location)),
    ),
    waiting('These found nothing to count:', needing(undefined)),
    waiting(
      'What these count has no such time or origin:',
      all.filter((report) => !reports.includes(report)).map((report) => title(report, {})),
    ),
  ];
  const body = html`<h1>Reports</h1>
    ${scopeForm('/reports', typedScopeOf(c), true, origins)}
    ${mistake && html`<p class="alert" role="alert">${plain(mistake)}</p>`} ${tables}
    <div class="grid">${cards}</div>
    ${
      withoutData.some(Boolean) &&
      html`<div class="card empty waiting">
        <h2>No data yet</h2>
        ${withoutData}
      </div>`
    }
    <p class="muted">To ask something else, <a href="/sql">write a query</a> and save it as a report.</p>`;
  return page(c, { title: 'Reports', section: 'Reports' }, body);
}

async function ownTables(c: WebContext, { ownViews }: AskedScope): Promise<Markup | false> {
  const rows: (Markup | string)[][] = [];
  for (const { name, columns } of ownViews) {
    const count = await countRows(c.var.store, name).catch((error: unknown) => {
      if (!(error instanceof HTTPException)) throw error;
    });
    rows.push([
      html`<a href="${link('/sql', { table: name })}">${plain(name)}</a>`,
      count === undefined ? 'unknown' : number(count),
      plain(columns.map((column) => column.name).join(', '), 200),
    ]);
  }
  return (
    rows.length > 0 &&
    html`<section class="card" id="tables">
      <h2>Your tables</h2>
      ${rowsTable([{ name: 'table' }, { name: 'rows', isFigure: true }, { name: 'columns' }], rows)}
    </section>`
  );
}

/** False for a report without rows. */
async function preview(c: WebContext, report: Report, scope: AskedScope): Promise<Markup | false> {
  try {
    const summary = await c.var.summaries.within(PATIENCE_MS, report, scope);
    if (!summary || (summary.isOutdated && ageOf(summary) > RELOAD_AFTER_SECONDS)) c.header('Refresh', '3');
    if (!summary) return html`<p class="empty muted">Still counting…</p>`;
    const { rows, chart, isOutdated } = summary;
    if (rows.length === 0)
      return (
        !!isOutdated && html`<p class="empty muted">Still counting. There was no data ${ageOf(summary)} s ago.</p>`
      );
    if (!chart) return html`<p class="empty muted">${counted(rows.length, 'row')}${summary.isCut && ' or more'}</p>`;
    const { length } = partsOf(summary, scope);
    const parts = drawnParts(summary, scope, Math.max(LEAST_BARS, Math.floor(BARS_IN_A_CARD / length)));
    return html`${parts.slice(0, MOST_PARTS).map(({ drawing }) => drawing)}
    ${length > MOST_PARTS && html`<p class="muted">And ${counted(length - MOST_PARTS, 'more site')}.</p>`}${age(summary)}`;
  } catch (error) {
    if (!(error instanceof HTTPException || error instanceof WeirError)) throw error;
    return html`<p class="alert">${plain(error.message)}</p>`;
  }
}
