import { chartOf, suggestChart, type ChartChoice, type Table } from '../chart-data.js';
import { draw } from '../charts.js';
import { element, find } from '../dom.js';
import type { PageState } from './protocol.js';

/** A chart as the address and the form have it. They don't tell bars from columns: that follows from `x`. */
export interface Asked {
  kind?: string | undefined;
  x?: string | undefined;
  y: string[];
  by?: string | undefined;
}

const form = find<HTMLFormElement>('#chart-form');

export function askedIn(values: URLSearchParams | FormData): Asked {
  const all = (name: string): string[] => (values.getAll(name) as string[]).filter(Boolean);
  return { kind: all('chart')[0], x: all('x')[0], y: all('y'), by: all('by')[0] };
}

export const askedInForm = (): Asked => askedIn(new FormData(form));

export const asAsked = (choice: NonNullable<PageState['chart']>): Asked => ({
  ...choice,
  kind: choice.kind === 'bars' || choice.kind === 'columns' ? 'bar' : choice.kind,
});

/** What was asked for, as far as the result has those columns, and else a suggestion. */
export function chooseChart(table: Table, asked: Asked): ChartChoice | undefined {
  const column = (name: string | undefined): Table['columns'][number] | undefined =>
    table.columns.find((one) => one.name === name);
  const suggested = suggestChart(table);
  // A report names only its values, and runs along its first column.
  const x = column(asked.x) ?? (asked.x === undefined && asked.y.length > 0 ? table.columns[0] : column(suggested?.x));
  if (!suggested || !x || asked.kind === 'none') return undefined;
  const y = asked.y.filter((name) => column(name)?.kind === 'number');
  // A kind that was chosen for other columns seldom suits these.
  const isOwnKind = asked.x === undefined || x.name === asked.x;
  const wanted = (isOwnKind && asked.kind) || asAsked(suggested).kind;
  const kind = wanted === 'line' || wanted === 'scatter' ? wanted : x.kind === 'text' ? 'bars' : 'columns';
  return { kind, x: x.name, y: y.length > 0 ? y : suggested.y, by: column(asked.by)?.name };
}

/** Draws the chart, and sets the form to it. */
export function showChart(table: Table, choice: ChartChoice | undefined): void {
  find('#chart-card').hidden = table.rows.length === 0 || !suggestChart(table);
  find<HTMLSelectElement>('[name=chart]', form).value = choice ? (asAsked(choice).kind ?? '') : 'none';
  for (const part of document.querySelectorAll<HTMLElement>('#chart, #chart-note, #chart-columns'))
    part.hidden = !choice;
  if (!choice) return;
  const options = (chosen: string | undefined): HTMLElement[] =>
    table.columns.map(({ name }) => element('option', { value: name, selected: name === chosen }, name));
  find('[name=x]', form).replaceChildren(...options(choice.x));
  find('[name=by]', form).replaceChildren(element('option', { value: '' }, 'nothing'), ...options(choice.by));
  const boxes = table.columns
    .filter(({ kind }) => kind === 'number')
    .map(({ name }) => {
      const box = element('input', { type: 'checkbox', name: 'y', value: name, checked: choice.y.includes(name) });
      return element('label', {}, box, ` ${name}`);
    });
  const hadFocus = document.activeElement?.closest('#values input') as HTMLInputElement | null;
  find('#values').replaceChildren(...boxes);
  for (const box of form.querySelectorAll('input')) if (box.value === hadFocus?.value) box.focus();
  const chart = chartOf(table, choice);
  find('#chart-note').textContent = chart.note ?? '';
  draw(find('#chart'), chart);
}
