import { html } from 'hono/html';
import { HTTPException } from 'hono/http-exception';
import {
  formatCell,
  isPlainSql,
  loadReport,
  REPORT_NAMES,
  statementOf,
  type Report,
  type ReportRow,
} from '../../store/reports.js';
import type { WebContext } from '../context.js';
import { download } from '../downloads.js';
import { reportOf } from '../queries.js';
import type { Summary } from '../summaries.js';
import { userLink } from '../views/chains.js';
import { barChart, columnChart } from '../views/charts.js';
import { empty, page } from '../views/layout.js';
import { highlight, link, type Markup } from '../views/text.js';

const BARS_IN_OVERVIEW = 8;
const PATIENCE_MS = 2000;
const [FRESH_SECONDS, RELOAD_AFTER_SECONDS] = [3, 10];

export async function reportsPage(c: WebContext): Promise<Response> {
  const reports = REPORT_NAMES.map(loadReport);
  const drawings = await Promise.all(reports.map((report) => preview(c, report)));
  const title = (report: Report): Markup => html`<a href="/reports/${report.name}">${report.title}</a>`;
  const idle = reports.filter((_, index) => !drawings[index]).map((report) => html`<li>${title(report)}</li>`);
  const cards = reports.map(
    (report, index) =>
      drawings[index] &&
      html`<section class="card">
        <h2>${title(report)}</h2>
        <p class="muted">${report.description}</p>
        ${drawings[index]}
      </section>`,
  );
  const waiting = html`<section class="card empty">
    <h2>No data yet</h2>
    <p>These reports fill as a crawl, an import or a replay stores what they count.</p>
    <ul class="people">
      ${idle}
    </ul>
  </section>`;
  const body = html`<h1>Reports</h1>
    <div class="grid">${cards}</div>
    ${idle.length > 0 && waiting}`;
  return page(c, { title: 'Reports', section: 'Reports' }, body);
}

/** False for a report without rows. */
async function preview(c: WebContext, report: Report): Promise<Markup | false> {
  try {
    const summary = await c.var.summaries.within(PATIENCE_MS, report);
    if (!summary || (summary.isOutdated && ageOf(summary) > RELOAD_AFTER_SECONDS)) c.header('Refresh', '3');
    if (!summary) return html`<p class="empty muted">Still counting…</p>`;
    const { rows, isOutdated } = summary;
    if (rows.length > 0)
      return html`${chart(report, report.chart === 'bars' ? rows.slice(0, BARS_IN_OVERVIEW) : rows)}${age(summary)}`;
    return !!isOutdated && html`<p class="empty muted">Still counting. There was no data ${ageOf(summary)} s ago.</p>`;
  } catch (error) {
    if (!(error instanceof HTTPException)) throw error;
    return html`<p class="alert">${error.message}</p>`;
  }
}

const ageOf = ({ countedAt }: Summary): number => Math.round((Date.now() - countedAt) / 1000);

function age(summary: Summary): Markup | false {
  const isWorthSaying = summary.isOutdated ?? ageOf(summary) > FRESH_SECONDS;
  return (
    isWorthSaying &&
    html`<p class="muted">${summary.isOutdated && 'Still counting. '}As of ${ageOf(summary)} s ago.</p>`
  );
}

export async function reportPage(c: WebContext): Promise<Response> {
  const report = reportOf(c);
  const format = c.req.query('format')?.toLowerCase();
  if (format) return download(c.var.store, await statementOf(c.var.store, report), report.name, format);
  const summary = await c.var.summaries.of(report);
  const { rows } = summary;
  const found = html`<section class="card">${chart(report, rows)}${age(summary)}</section>
    <section class="card scroll">
      ${table(rows)}
      <p class="muted">Download as <a href="?format=csv">CSV</a> or <a href="?format=parquet">Parquet</a></p>
    </section>`;
  const body = html`<h1>${report.title}</h1>
    <p class="lead">${report.description}</p>
    ${rows.length > 0 ? found : empty('No data yet', 'The store has nothing that this report counts.')}
    ${
      report.method &&
      html`<section class="card">
        <h2>Method</h2>
        <p>${report.method}</p>
      </section>`
    }
    ${isPlainSql(report) && queryCard(report.sql)}
    <p class="muted">
      Also as <a href="/api/v1/reports/${report.name}">JSON</a>, and with <code>weir report ${report.name}</code>
    </p>`;
  return page(c, { title: report.title, section: 'Reports' }, body);
}

function queryCard(sql: string): Markup {
  return html`<section class="card">
    <div class="heading">
      <h2>The query</h2>
      <button data-copy="${sql}" hidden>Copy</button>
    </div>
    <pre class="scroll"><code>${sql}</code></pre>
  </section>`;
}

function chart({ chart: kind, value }: Report, rows: ReportRow[]): Markup {
  const [first = ''] = Object.keys(rows[0] ?? {});
  if (kind === 'columns') {
    return columnChart(
      rows.map((row) => ({ label: formatCell(row, first), values: [Number(row[value])] })),
      [value],
    );
  }
  const isPercent = value === 'percent';
  const bars = rows.map((row) => ({
    label: cell(row, first),
    value: Number(row[value]),
    text: formatCell(row, value) + (isPercent ? '%' : ''),
  }));
  return barChart(bars, isPercent ? 100 : undefined);
}

function table(rows: ReportRow[]): Markup {
  const columns = Object.keys(rows[0] ?? {}).filter((column) => column !== 'infohash');
  const style = (column: string): string => (typeof rows[0]?.[column] === 'number' ? 'value' : '');
  return html`<table>
    <thead>
      <tr>
        ${columns.map((column) => html`<th class="${style(column)}">${column}</th>`)}
      </tr>
    </thead>
    <tbody>
      ${rows.map(
        (row) =>
          html`<tr>
            ${columns.map((column) => html`<td class="${style(column)}">${cell(row, column)}</td>`)}
          </tr>`,
      )}
    </tbody>
  </table>`;
}

function cell(row: ReportRow, column: string): Markup {
  const value = formatCell(row, column);
  const href = {
    torrent: row.torrent && `/torrents/${row.infohash}`,
    user: userLink(String(row.site), value),
    category: link('/search', { category: value }),
  }[column];
  return href ? html`<a href="${href}">${highlight(value)}</a>` : highlight(value);
}
