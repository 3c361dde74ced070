import { html as svg, html } from 'hono/html';
import type { Chart } from '../browser/chart-data.js';
import type { Markup } from './text.js';

export interface Column {
  label: string;
  /** One for each series. They are stacked. */
  values: number[];
  isMarked?: boolean;
}

/** The page's script draws it. */
export function figure(chart: Chart): Markup {
  return html`<figure class="chart" data-chart="${JSON.stringify(chart)}">
      <noscript class="muted">Charts need JavaScript.</noscript>
    </figure>
    ${chart.note && html`<p class="muted">${chart.note}</p>`}`;
}

/** Labels that are days or times stand on a scale of time. */
export function columnChart(columns: readonly Column[], series: readonly string[]): Markup {
  const labels = columns.map(({ label }) => label);
  return figure({
    kind: 'columns',
    x: { name: '', kind: labels.every((label) => /^\d{4}-\d\d-\d\d/.test(label)) ? 'time' : 'text' },
    labels,
    series: series.map((name, at) => ({ name, points: columns.map(({ values }, place) => [place, values[at] ?? 0]) })),
    isStacked: true,
    marked: columns.findIndex(({ isMarked }) => isMarked),
  });
}

/** The latest value stands at the right edge of a chart wide enough for `length` of them. */
export function sparkline(values: readonly number[], length: number): Markup {
  const most = Math.max(1, ...values);
  const points = values.map(
    (value, index) => `${length - values.length + index},${(19 - (18 * value) / most).toFixed(1)}`,
  );
  return svg`<svg class="sparkline" viewBox="0 0 ${length - 1} 20" preserveAspectRatio="none" aria-hidden="true"><polyline points="${points.join(' ')}"/></svg>`;
}
