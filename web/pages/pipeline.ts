import { html, html as svg } from 'hono/html';
import { describeFigures } from '../../services/status/figures.js';
import { KEPT_SAMPLES } from '../../services/status/monitor.js';
import { hasEnded, type RunStatus, type StageStatus } from '../../services/status/run-status.js';
import type { WebContext } from '../context.js';
import { sparkline } from '../views/charts.js';
import { commandFor, PUBLIC_CRAWL } from '../views/commands.js';
import { diagram, type Box } from '../views/diagram.js';
import { badge, incidentList, problems, timeOf, vitalSigns } from '../views/health.js';
import { empty, page } from '../views/layout.js';
import { compact, link, minuteOf, number, plain, type Markup } from '../views/text.js';

const GRID = { width: 124, height: 84, stepGap: 24, laneGap: 14 };
const LONGEST_NAME = 15;
const FIGURES = { In: 'in', Out: 'out', Queued: 'queued', Dropped: 'dropped', Failed: 'failed' } as const;

export async function pipelinePage(c: WebContext): Promise<Response> {
  const { name, view } = await chosenRun(c);
  const body = html`<p class="alert" id="lost" role="alert" hidden>
      The server doesn't answer: it is suspended, stuck, killed or out of reach. These are its last figures.
    </p>
    <div data-live="${link('/pipeline/status', { run: c.req.query('run'), wait: 1 })}">${view}</div>
    <script type="module" src="/static/live.js"></script>`;
  return page(c, { title: `Pipeline ${name ?? ''}`.trim(), section: 'Pipeline' }, body);
}

/** The part of the page that its script fetches again and again. */
export async function pipelineStatus(c: WebContext): Promise<Response> {
  const isWatching = c.req.query('wait') !== undefined;
  if (isWatching) await c.var.runs.nextChange();
  const { name, view } = await chosenRun(c);
  return name === undefined && !isWatching ? c.notFound() : c.html(view);
}

async function chosenRun(c: WebContext): Promise<{ name?: string; view: Markup }> {
  const runs = await c.var.runs.all();
  const wanted = c.req.query('run');
  const run = runs.find(({ name }) => !wanted || name === wanted);
  const others = runs
    .filter((other) => other !== run)
    .map(
      (other) =>
        html`<span><a href="${link('/pipeline', { run: other.name })}">${plain(other.name)}</a> ${badge(other)}</span>`,
    );
  const nav = others.length > 0 && html`<nav class="runs" aria-label="Other runs">${others}</nav>`;
  if (run) return { name: run.name, view: overview(run, nav) };
  const advice = empty(
    wanted ? `No run is named ${plain(wanted)}` : 'Nothing has run lately',
    'A run that uses this data folder appears here.',
    {
      [commandFor(c.var.location, 'run dht')]: PUBLIC_CRAWL,
    },
  );
  return {
    view: html`<h1>Pipeline</h1>
      ${nav}${advice}`,
  };
}

function overview(run: RunStatus, nav: Markup | false): Markup {
  const length = timeOf(run.updated - run.started);
  const signs = vitalSigns(run);
  return html`<h1 ${hasEnded(run) && 'data-ended'}>Pipeline ${plain(run.name)}</h1>
    <p class="lead">
      ${badge(run)}
      ${hasEnded(run) ? `after ${length}, at ${minuteOf(new Date(run.updated).toISOString())}` : `· up ${length}`}
    </p>
    ${nav} ${problems(run)} ${signs && html`<section class="card health">${signs}</section>`} ${stageViews(run)}
    ${incidentList(run)}`;
}

function stageViews({ name: run, stages }: RunStatus): Markup {
  const arrows = stages.flatMap(({ id, inputs }) =>
    inputs.map((from) => ({
      from,
      to: id,
      isStrong: stages.some((stage) => stage.id === from && stage.rate > 0),
    })),
  );
  const rows = stages.map((stage) => {
    const figures = Object.entries(FIGURES).map(([name, field]) => {
      const style = field === 'failed' && stage.failed > 0 && 'bad';
      return html`<td class="value ${style}" data-label="${name}">${number(stage[field])}</td>`;
    });
    return html`<tr data-stage="${stage.id}">
      <th scope="row">${plain(stage.id)}<small>${plain(notesOf(stage))}</small>${linksOf(run, stage)}</th>
      <td class="history">${sparkline(stage.history, KEPT_SAMPLES)}</td>
      <td class="value" data-label="Out/s">${compact(stage.rate)}</td>
      ${figures}
    </tr>`;
  });
  const headings = ['Out/s', ...Object.keys(FIGURES)].map((name) => html`<th class="value">${name}</th>`);
  return html`<section class="card">${diagram('The stages', boxesOf(stages), arrows, GRID)}</section>
    <section class="card scroll">
      <table class="stages">
        <thead>
          <tr>
            <th>Stage</th>
            <th>Last minute</th>
            ${headings}
          </tr>
        </thead>
        <tbody>
          ${rows}
        </tbody>
      </table>
    </section>`;
}

/** A stage continues its input's lane if it is the first to follow it. Any other starts a lane. */
function boxesOf(stages: StageStatus[]): Box[] {
  const boxes = new Map<string, Box>();
  const laneEnds: string[] = [];
  for (const stage of stages) {
    const step = Math.max(-1, ...stage.inputs.map((input) => boxes.get(input)?.step ?? -1)) + 1;
    const continued = laneEnds.findIndex((id) => stage.inputs.includes(id));
    const lane = continued < 0 ? laneEnds.length : continued;
    laneEnds[lane] = stage.id;
    const [stream = '', name = ''] = stage.id.split('/');
    const [count, state] = (
      [
        [stage.failed, 'failed'],
        [stage.queued, 'queued'],
        [stage.dropped, 'dropped'],
      ] as const
    ).find(([figure]) => figure > 0) ?? [stage.out, 'out'];
    const content = svg`<title>${plain(stage.id)}</title>
      <text class="small" x="11" y="18">${plain(stream, LONGEST_NAME)}</text>
      <text class="bold" x="11" y="35">${plain(name, LONGEST_NAME)}</text>
      <text class="rate" x="11" y="56">${compact(stage.rate)}/s</text>
      <text class="small ${state}" x="11" y="73">${compact(count)} ${state}</text>`;
    boxes.set(stage.id, { id: stage.id, step, lane, content, style: stage.role === 'operator' ? '' : 'strong' });
  }
  return [...boxes.values()];
}

/** Where the stage's rows and failures went. */
function linksOf(run: string, { id, failed, figures: { table } }: StageStatus): Markup {
  const letters = link('/pipeline/dead-letters', { run, stage: id });
  return html`${table && html`<small><a href="${link('/sql', { table })}">Rows of ${plain(String(table))}</a></small>`}
  ${failed > 0 && html`<small><a href="${letters}">Why ${number(failed)} failed</a></small>`}`;
}

function notesOf({ progress, figures, drops }: StageStatus): string {
  const done = progress?.total ? [`${Math.floor((100 * progress.done) / progress.total)}% done`] : [];
  return [
    ...done,
    ...describeFigures(Object.entries(figures).filter(([name]) => name !== 'table')),
    ...Object.entries(drops).map(([reason, count]) => `dropped (${reason}) ${number(count)}`),
  ].join(' · ');
}
