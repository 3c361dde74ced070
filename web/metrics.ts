import type { Handler } from 'hono';
import { collectDefaultMetrics, Counter, Gauge, Registry } from 'prom-client';
import { figureOf, obstaclesOf, RUN_STATES, type RunStatus, type StageStatus } from '../services/status/run-status.js';
import type { Runs } from './runs.js';

type Labels = Record<string, string>;
type Sample = [value: number, labels?: Labels];
type Metric = [name: string, help: string, read: (run: RunStatus) => Sample[]];

const LONGEST_LABEL = 300;

const ofStages =
  (read: (stage: StageStatus) => Sample[]): Metric[2] =>
  ({ stages }) =>
    stages.flatMap((stage) => read(stage).map(([value, labels]): Sample => [value, { stage: stage.id, ...labels }]));

const figure =
  (name: string): Metric[2] =>
  (run) => {
    const value = figureOf(run, name);
    return typeof value === 'number' ? [[value]] : [];
  };

const METRICS: Metric[] = [
  ['stage_in_total', 'Events that entered the stage', ofStages((stage) => [[stage.in]])],
  ['stage_out_total', 'Events that the stage emitted or wrote', ofStages((stage) => [[stage.out]])],
  ['stage_failed_total', 'Events that went to the dead letters', ofStages((stage) => [[stage.failed]])],
  [
    'stage_dropped_total',
    'Events dropped on purpose',
    ofStages(({ drops }) => Object.entries(drops).map(([reason, count]) => [count, { reason }])),
  ],
  ['stage_queued', 'Events that wait inside the stage', ofStages((stage) => [[stage.queued]])],
  [
    'stage_figure',
    "A component's own figures",
    ofStages(({ figures }) =>
      Object.entries(figures).flatMap(([name, value]): Sample[] =>
        typeof value === 'number' ? [[value, { name }]] : [],
      ),
    ),
  ],
  ['run_state', "1 for the run's state", (run) => RUN_STATES.map((state) => [Number(state === run.state), { state }])],
  ['ready', 'Whether the run can do its work', (run) => [[Number(obstaclesOf(run).length === 0)]]],
  [
    'alert',
    'Something that is wrong now',
    ({ alerts }) =>
      alerts.map(({ stage, name, remedy, stopsWork = false }) => [
        1,
        { stage, name, remedy, stops_work: String(stopsWork) },
      ]),
  ],
  [
    'bottleneck',
    'The stage that holds the run up',
    ({ bottleneck }) => (bottleneck ? [[1, { stage: bottleneck.stage, cause: bottleneck.cause }]] : []),
  ],
  ['last_failure_timestamp_seconds', "When a stage's latest failure was, with its reason", latestFailures],
  ['reachable', 'Whether other nodes can reach ours. Absent until it is known', reachability],
  ['torrents_per_minute', 'Torrents fetched in the last minute', figure('torrents_per_minute')],
  ['store_bytes', "The store's size", figure('store_bytes')],
  ['store_cap_bytes', "The store's cap, or 0", figure('store_cap_bytes')],
];

/**
 * The process's metrics, and those of its run or else of every run in the data folder. They are read when scraped, so
 * an event costs nothing.
 */
export function metricsRoute(runs: Runs): Handler {
  const ofProcess = new Registry();
  collectDefaultMetrics({ register: ofProcess });
  return async (c) => {
    const own = runs.own();
    const registry = Registry.merge([ofProcess, registryOf(own ? [own] : await runs.all())]);
    return c.body(await registry.metrics(), 200, { 'Content-Type': registry.contentType });
  };
}

function registryOf(runs: readonly RunStatus[]): Registry {
  const registry = new Registry();
  for (const [name, help, read] of METRICS) {
    const samples = runs.flatMap((run) =>
      read(run).map(([value, labels]) => ({ value, labels: { pipeline: run.name, ...labels } })),
    );
    if (samples.length === 0) continue;
    const Kind = name.endsWith('_total') ? Counter : Gauge;
    const labelNames = Object.keys(samples[0]?.labels ?? {});
    const metric: Counter | Gauge = new Kind({ name: `weir_${name}`, help, labelNames, registers: [registry] });
    for (const { value, labels } of samples) metric.inc(labels, value);
  }
  return registry;
}

function latestFailures({ incidents }: RunStatus): Sample[] {
  const failures = incidents.filter(({ kind }) => kind === 'failure');
  return failures
    .filter((failure) => failures.find(({ stage }) => stage === failure.stage) === failure)
    .map(({ stage, time, text }) => [time / 1000, { stage, reason: text.slice(0, LONGEST_LABEL).toWellFormed() }]);
}

function reachability(run: RunStatus): Sample[] {
  const answer = figureOf(run, 'reachable');
  return answer === 'yes' || answer === 'no' ? [[Number(answer === 'yes')]] : [];
}
