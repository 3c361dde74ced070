// Sizes are SVG attributes in percent: they follow the page's width, and need no inline style, which the policy forbids.

import { html as svg, html } from 'hono/html';
import { axisTop, labelAxis, percent, valueAxis } from './axes.js';
import { compact, number, type Markup } from './text.js';

export interface Bar {
  label: Markup | string;
  value: number;
  /** The value in words. */
  text: string;
}

export interface Column {
  label: string;
  /** One for each series. They are stacked. */
  values: number[];
  isMarked?: boolean;
}

/** With no more columns than this, each has its value written out. */
const FEW_COLUMNS = 12;

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

export function barChart(bars: readonly Bar[], full = Math.max(...bars.map(({ value }) => value))): Markup {
  const rows = bars.map(
    ({ label, value, text }) =>
      html`<li>
        <span class="label">${label}</span>
        ${svg`<svg aria-hidden="true"><rect width="${percent(value / (full || 1))}" height="100%" rx="3"/></svg>`}
        <span class="value">${text}</span>
      </li>`,
  );
  return html`<ol class="bars">
    ${rows}
  </ol>`;
}

export function columnChart(columns: readonly Column[], series: readonly string[]): Markup {
  const most = axisTop(columns.reduce((highest, { values }) => Math.max(highest, sum(values)), 1));
  const isFew = columns.length <= FEW_COLUMNS;
  const slot = 1 / columns.length;
  const width = Math.min(slot * 0.8, 0.12);
  const shapes = columns.map(({ label, values, isMarked }, index) => {
    const middle = (index + 0.5) * slot;
    const parts = values.map((value, at) => {
      const [top, height] = [1 - sum(values.slice(0, at + 1)) / most, value / most];
      return (
        value > 0 &&
        svg`<rect class="series-${isMarked ? 1 : at}" x="${percent(middle - width / 2)}" width="${percent(width)}" y="${percent(top)}" height="${percent(height)}"/>`
      );
    });
    const words =
      isFew &&
      svg`<text x="${percent(middle)}" y="${percent(1 - sum(values) / most)}" dy="-6">${compact(sum(values))}</text>`;
    const title = `${label}: ${values.map((value, at) => `${number(value)} ${series[at]}`).join(', ')}`;
    return svg`<g><title>${title}</title><rect class="slot" x="${percent(index * slot)}" width="${percent(slot)}" height="100%"/>${parts}${words}</g>`;
  });
  const axes = [valueAxis(most), labelAxis(columns.map(({ label }) => label))];
  const legend = series.map((name, at) => html`<span class="key series-${at}">${name}</span>`);
  return html`<figure class="columns">
    ${svg`<svg role="img" aria-label="Chart of ${series.join(', ')}">${axes}${shapes}</svg>`}
    <figcaption>${legend}</figcaption>
  </figure>`;
}

/** The latest value stands at the right edge of room for `length` of them. */
export function sparkline(values: readonly number[], length: number): Markup {
  const most = Math.max(1, ...values);
  const points = values.map(
    (value, index) => `${length - values.length + index},${(19 - (18 * value) / most).toFixed(1)}`,
  );
  return svg`<svg class="sparkline" viewBox="0 0 ${length - 1} 20" preserveAspectRatio="none" aria-hidden="true"><polyline points="${points.join(' ')}"/></svg>`;
}
