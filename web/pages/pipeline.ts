import { html, html as svg } from 'hono/html';
import type { Stage } from '../../engine/stage.js';
import type { WebContext } from '../context.js';
import { KEPT_SAMPLES, type Monitor } from '../monitor.js';
import { sparkline } from '../views/charts.js';
import { diagram, type Box } from '../views/diagram.js';
import { empty, page } from '../views/layout.js';
import { compact, number, plain, type Markup } from '../views/text.js';

const GRID = { width: 124, height: 84, stepGap: 24, laneGap: 14 };
const LONGEST_NAME = 15;
const FIGURES = { In: 'in', Out: 'out', Queued: 'queued', Dropped: 'dropped', Failed: 'failed' } as const;

export function pipelinePage(c: WebContext): Promise<Response> {
  const { monitor } = c.var;
  const body = monitor
    ? html`<h1>Pipeline ${plain(monitor.run.settings.name)}</h1>
        <p class="alert" id="lost" role="alert" hidden>
          The run has ended, or can't be reached. These are its last figures.
        </p>
        <div data-live="/pipeline/status">${status(monitor)}</div>`
    : html`<h1>Pipeline</h1>
        ${empty('No pipeline runs in this process', 'To watch one, let it serve this page itself.', {
          'weir run dht --serve': 'crawls the DHT and shows each stage live',
        })}`;
  return page(c, { title: 'Pipeline', section: 'Pipeline' }, body);
}

/** The part of the page that its script fetches again every second. */
export function pipelineStatus(c: WebContext): Response | Promise<Response> {
  return c.var.monitor ? c.html(status(c.var.monitor)) : c.notFound();
}

function status(monitor: Monitor): Markup {
  const { stages, clock, stopped } = monitor.run;
  const arrows = stages.flatMap(({ id, inputs }) =>
    inputs.map((from) => ({
      from,
      to: id,
      isStrong: stages.some((stage) => stage.id === from && monitor.rate(stage) > 0),
    })),
  );
  const rows = stages.map((stage) => {
    const figures = Object.entries(FIGURES).map(([name, field]) => {
      const style = field === 'failed' && stage.failed > 0 && 'bad';
      return html`<td class="value ${style}" data-label="${name}">${number(stage[field])}</td>`;
    });
    return html`<tr data-stage="${stage.id}">
      <th scope="row">${plain(stage.id)}<small>${plain(notesOf(stage))}</small></th>
      <td class="history">${sparkline(monitor.history(stage), KEPT_SAMPLES)}</td>
      <td class="value" data-label="Out/s">${compact(monitor.rate(stage))}</td>
      ${figures}
    </tr>`;
  });
  const headings = ['Out/s', ...Object.keys(FIGURES)].map((name) => html`<th class="value">${name}</th>`);
  return html`<p class="lead">
      ${stopped.aborted ? 'Stopping after' : 'Running for'} ${timeOf(clock.now() - monitor.started)}
    </p>
    <section class="card">${diagram('The stages', boxesOf(monitor), arrows, GRID)}</section>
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
function boxesOf(monitor: Monitor): Box[] {
  const boxes = new Map<string, Box>();
  const laneEnds: string[] = [];
  for (const stage of monitor.run.stages) {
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
      <text class="rate" x="11" y="56">${compact(monitor.rate(stage))}/s</text>
      <text class="small ${state}" x="11" y="73">${compact(count)} ${state}</text>`;
    boxes.set(stage.id, { id: stage.id, step, lane, content, style: stage.role === 'operator' ? '' : 'strong' });
  }
  return [...boxes.values()];
}

function notesOf({ progress, gauges, drops }: Stage): string {
  const figures = [...gauges].flatMap(([name, read]) => {
    const value = read();
    return value === ''
      ? []
      : `${name.replaceAll('_', ' ')} ${typeof value === 'number' ? number(Math.round(value)) : value}`;
  });
  const done = progress?.total ? [`${Math.floor((100 * progress.done) / progress.total)}% done`] : [];
  return [...done, ...figures, ...[...drops].map(([reason, count]) => `dropped (${reason}) ${number(count)}`)].join(
    ' · ',
  );
}

function timeOf(milliseconds: number): string {
  const seconds = Math.floor(milliseconds / 1000);
  const [days, hours, minutes] = [seconds / 86_400, (seconds / 3600) % 24, (seconds / 60) % 60].map(Math.floor);
  return [days && `${days} d`, hours && `${hours} h`, minutes && `${minutes} min`, `${seconds % 60} s`]
    .filter(Boolean)
    .join(' ');
}
