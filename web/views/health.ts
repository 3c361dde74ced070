import { html } from 'hono/html';
import { figureOf, hasEnded, obstaclesOf, type RunStatus } from '../../services/status/run-status.js';
import { formatSize } from '../../base/quantities.js';
import { facts } from './layout.js';
import { number, plain, type Markup } from './text.js';

const REACHABILITY: Record<string, string> = { yes: 'Yes', no: 'No: only samples arrive' };

/** In a word or two. */
export function verdictOf(run: RunStatus): { words: string; style: 'good' | 'doubt' | 'bad' | 'over' } {
  if (run.state === 'failed') return { words: 'Failed', style: 'bad' };
  if (run.state === 'silent') return { words: 'Not responding', style: 'bad' };
  if (run.state === 'finished' && run.alerts.length > 0) return { words: 'Finished, with work left', style: 'doubt' };
  if (run.state !== 'running') return { words: run.state.replace(/^./, (first) => first.toUpperCase()), style: 'over' };
  if (obstaclesOf(run).length > 0) return { words: 'Not working', style: 'bad' };
  return run.alerts.length > 0
    ? { words: 'Running, with warnings', style: 'doubt' }
    : { words: 'Running', style: 'good' };
}

export function badge(run: RunStatus): Markup {
  const { words, style } = verdictOf(run);
  return html`<strong class="state ${style}">${words}</strong>`;
}

/** What is wrong with a run now, and what to do about it. */
export function problems(run: RunStatus): Markup[] {
  const notice = (style: string, problem: string, remedy: string): Markup =>
    html`<p class="notice ${style}"><strong>${advice(problem)}</strong> ${advice(remedy)}</p>`;
  if (run.state === 'silent') {
    const problem = `No sign of life for ${timeOf(Date.now() - run.updated)}.`;
    return [notice('bad', problem, 'The run is suspended, stuck or killed. These are its last figures.')];
  }
  const alerts = run.alerts.map(({ problem, remedy, stopsWork }) =>
    notice(stopsWork ? 'bad' : 'doubt', sentence(problem), sentence(remedy)),
  );
  return run.state === 'failed' ? [notice('bad', 'The run failed:', run.error ?? ''), ...alerts] : alerts;
}

/** The few figures that tell how a run is doing. A run has only those that apply to it. */
export function vitalSigns(run: RunStatus): Markup | false {
  const [perMinute, reachable, size, cap] = ['torrents_per_minute', 'reachable', 'store_bytes', 'store_cap_bytes'].map(
    (name) => figureOf(run, name),
  );
  const { bottleneck } = run;
  const isLive = !hasEnded(run);
  const signs = {
    'Torrents a minute': isLive && typeof perMinute === 'number' && number(Math.round(perMinute)),
    'Reachable from outside': isLive && typeof reachable === 'string' && (REACHABILITY[reachable] ?? 'Not known yet'),
    Store: typeof size === 'number' && storeUse(size, Number(cap ?? 0)),
    'Held up by':
      bottleneck !== undefined &&
      html`${plain([bottleneck.stage, bottleneck.cause.replaceAll('_', ' ')].filter(Boolean).join(': '))}
        <small>${advice(sentence(bottleneck.explanation))}</small>`,
  };
  return Object.values(signs).some(Boolean) && facts(signs);
}

export function incidentList({ incidents }: RunStatus): Markup | false {
  const rows = incidents.map(
    ({ time, stage, kind, text }) =>
      html`<li>
        <span class="muted"
          >${new Date(time).toISOString().slice(0, 19).replace('T', ' ')} UTC · ${plain(stage)} · ${kind}</span
        >
        <bdi>${plain(text)}</bdi>
      </li>`,
  );
  return (
    rows.length > 0 &&
    html`<section class="card incidents">
      <h2>Latest failures and warnings</h2>
      <ul>
        ${rows}
      </ul>
    </section>`
  );
}

function storeUse(size: number, cap: number): Markup | string {
  if (cap === 0) return `${formatSize(size)}, no cap`;
  return html`${formatSize(size)} of ${formatSize(cap)}
    <meter value="${size}" max="${cap}" high="${cap * 0.9}" optimum="0"></meter>`;
}

/** Advice names options in backquotes. */
function advice(text: string): (Markup | string)[] {
  return plain(text)
    .split('`')
    .map((part, index) => (index % 2 === 1 ? html`<code>${part}</code>` : part));
}

/** The log's messages start in lower case and have no full stop. */
function sentence(text: string): string {
  return text.replace(/^[a-z](?=[a-z]*\s)/, (first) => first.toUpperCase()).replace(/(?<=[^.!?])$/, '.');
}

export function timeOf(milliseconds: number): string {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const [days, hours, minutes] = [seconds / 86_400, (seconds / 3600) % 24, (seconds / 60) % 60].map(Math.floor);
  return [days && `${days} d`, hours && `${hours} h`, minutes && `${minutes} min`, `${seconds % 60} s`]
    .filter(Boolean)
    .join(' ');
}
