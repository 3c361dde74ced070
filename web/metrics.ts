import { collectDefaultMetrics, Counter, Gauge, Registry } from 'prom-client';
import type { Run } from '../engine/run.js';
import type { Stage } from '../engine/stage.js';

type Sample = [value: number, labels?: Record<string, string>];

/** The process's metrics, and those of a run's stages. They are read when scraped, so an event costs nothing. */
export function createMetrics(run: Run | undefined): Registry {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  if (!run) return registry;

  const define = (name: string, help: string, read: (stage: Stage) => Sample[], ...labels: string[]): void => {
    const Metric = name.endsWith('_total') ? Counter : Gauge;
    const metric: Counter | Gauge = new Metric({
      name: `weir_stage_${name}`,
      help,
      labelNames: ['pipeline', 'stage', ...labels],
      registers: [registry],
      collect() {
        metric.reset();
        for (const stage of run.stages) {
          for (const [value, own] of read(stage))
            metric.inc({ pipeline: run.settings.name, stage: stage.id, ...own }, value);
        }
      },
    });
  };
  define('in_total', 'Events that entered the stage', (stage) => [[stage.in]]);
  define('out_total', 'Events that the stage emitted or wrote', (stage) => [[stage.out]]);
  define('failed_total', 'Events that went to the dead letters', (stage) => [[stage.failed]]);
  define(
    'dropped_total',
    'Events dropped on purpose',
    ({ drops }) => [...drops].map(([reason, count]) => [count, { reason }]),
    'reason',
  );
  define('queued', 'Events that wait inside the stage', (stage) => [[stage.queued]]);
  define('figure', "A component's own figures", figuresOf, 'name');
  return registry;
}

function figuresOf({ gauges }: Stage): Sample[] {
  return [...gauges].flatMap(([name, read]): Sample[] => {
    const value = read();
    return typeof value === 'number' && Number.isFinite(value) ? [[value, { name }]] : [];
  });
}
