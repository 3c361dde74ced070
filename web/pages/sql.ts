import { html } from 'hono/html';
import { HTTPException } from 'hono/http-exception';
import { unknownName } from '../../base/names.js';
import { nameOf } from '../../store/reports/narrowed-views.js';
import { queryOf } from '../../store/reports/run.js';
import { MEANINGS } from '../../store/schema/meanings.js';
import { publicViews, type PublicView } from '../../store/schema/public-views.js';
import type { PageState } from '../browser/sql/protocol.js';
import type { WebContext } from '../context.js';
import { isFromAnotherSite } from '../guest-queries.js';
import { reportOf, scopeOf } from '../report-requests.js';
import { page } from '../views/layout.js';
import { link, plain, type Markup } from '../views/text.js';

const FIRST_ROWS = 1000;

export async function sqlPage(c: WebContext): Promise<Response> {
  const views = await publicViews(c.var.store);
  const state: PageState = {
    ...(await opened(c, views)),
    mayRun: mayRun(c),
    views: views.map(({ name, columns }) => ({
      name,
      columns: columns.map((column) => ({ ...column, meaning: MEANINGS[name]?.columns?.[column.name] ?? '' })),
    })),
  };
  if (!state.sql.trim()) state.mayRun = false;
  const body = html`<h1>SQL</h1>
    <noscript><p class="alert">This page needs JavaScript.</p></noscript>
    <div id="workbench" data-state="${JSON.stringify(state)}">
      <div>
        ${
          state.sql &&
          !state.mayRun &&
          html`<p class="notice" id="foreign">This query came with a link. Read it, and then press Run.</p>`
        }
        <div id="editor"></div>
        <div class="actions">
          <button class="primary" id="run" title="Ctrl-Enter">Run</button>
          <button id="cancel" hidden>Cancel</button>
          <span class="muted" id="status" role="status">Ctrl-Enter runs the query</span>
        </div>
        <p class="notice" id="too-long" hidden>
          This query is too long for the address. Save it as a report to keep it.
        </p>
        <p class="alert" id="error" role="alert" hidden></p>
        <div id="result" hidden>${chartCard()} ${rowsCard()}</div>
      </div>
      <aside class="card schema" aria-label="Views and columns">
        <h2>Views</h2>
        ${state.views.map(viewEntry)}
      </aside>
    </div>
    <script type="module" src="/static/sql/main.js"></script>`;
  return page(c, { title: 'SQL', section: 'SQL' }, body);
}

/**
 * Opening the page runs its query only if Weir's own pages or the user asked for it. Over plain HTTP to another machine,
 * browsers don't say who did, and then only the queries that Weir writes itself are run.
 */
function mayRun(c: WebContext): boolean {
  return c.req.header('sec-fetch-site') ? !isFromAnotherSite(c) : c.req.query('q') === undefined;
}

async function opened(c: WebContext, views: PublicView[]): Promise<Pick<PageState, 'sql' | 'chart'>> {
  const { q, table, report: name } = c.req.query();
  if (q !== undefined) return { sql: q };
  if (name !== undefined) {
    const [report, scope] = [reportOf(c, name), await scopeOf(c)];
    const by = scope.origins.length > 1 ? 'origin' : report.chart?.by;
    return { sql: await queryOf(c.var.store, report, scope), chart: report.chart && { ...report.chart, by } };
  }
  if (table === undefined) return { sql: '' };
  const names = views.map((view) => view.name);
  if (!names.includes(table))
    throw new HTTPException(404, { message: unknownName('table', table.slice(0, 100), names) });
  return { sql: `SELECT * FROM ${nameOf(table)} LIMIT ${FIRST_ROWS}` };
}

function viewEntry({ name, columns }: PageState['views'][number]): Markup {
  const entries = columns.map(
    (column) =>
      html`<dt>
          <button data-insert="${nameOf(column.name)}">${plain(column.name)}</button>
          <small>${plain(shortType(column.type))}</small>
        </dt>
        <dd>${column.meaning}</dd>`,
  );
  return html`<details>
    <summary><code>${plain(name)}</code> <small>${MEANINGS[name]?.row ?? 'A table of your own'}</small></summary>
    <a href="${link('/sql', { table: name })}">Show rows</a>
    <dl>${entries}</dl>
  </details>`;
}

/** How a column is stored makes no difference to a query. */
const shortType = (type: string): string =>
  type.replace(/^(?:LowCardinality\(|SimpleAggregateFunction\(\w+, )(.*)\)$/, '$1');

function chartCard(): Markup {
  return html`<section class="card" id="chart-card">
    <form class="scope" id="chart-form">
      <label>
        Chart
        <select name="chart">
          <option value="line">Line</option>
          <option value="bar">Bar</option>
          <option value="scatter">Scatter</option>
          <option value="none">None</option>
        </select>
      </label>
      <div id="chart-columns">
        <label
          >Along
          <select name="x"></select
        ></label>
        <label
          >A series for each
          <select name="by"></select
        ></label>
        <div id="values" role="group" aria-label="Values"></div>
      </div>
    </form>
    <figure class="chart" id="chart"></figure>
    <p class="muted" id="chart-note"></p>
  </section>`;
}

function rowsCard(): Markup {
  return html`<section class="card">
    <div class="actions">
      <span class="muted">Download</span>
      <button data-format="csv">CSV</button>
      <button data-format="jsonl">JSON Lines</button>
      <button data-format="parquet">Parquet</button>
    </div>
    <details>
      <summary>Save as a report</summary>
      <form class="scope" id="save">
        <label>Title <input name="title" required maxlength="200" /></label>
        <label class="wide">Description <input name="description" maxlength="2000" /></label>
        <button class="primary">Save</button>
        <button id="replace" hidden>Replace it</button>
      </form>
      <p class="alert" id="save-error" role="alert" hidden></p>
    </details>
    <div class="scroll"><table class="rows" id="rows"></table></div>
    <p><button id="more" hidden>Show more</button></p>
  </section>`;
}
