import { element, find } from '../dom.js';
import type { Result } from './protocol.js';

const ROWS_AT_A_TIME = 100;

/** Shows a result's first rows, and more of them at each press of a button. */
export function showRows({ columns, rows }: Result): void {
  const [body, more] = [element('tbody'), find('#more')];
  const styleOf = (index: number): string => (columns[index]?.kind === 'number' ? 'value' : '');
  const cellOf = (text: string | null, index: number): HTMLElement => {
    const cell = element('td', { className: styleOf(index) });
    cell.append(text === null ? element('i', { className: 'muted' }, 'NULL') : element('bdi', {}, text));
    cell.dataset.label = columns[index]?.name;
    return cell;
  };
  const headings = columns.map(({ name }, index) => element('th', { className: styleOf(index) }, name));
  find('#rows').replaceChildren(element('thead', {}, element('tr', {}, ...headings)), body);
  const showMore = (): void => {
    const next = rows.slice(body.rows.length, body.rows.length + ROWS_AT_A_TIME);
    body.append(...next.map((row) => element('tr', {}, ...row.map(cellOf))));
    more.hidden = body.rows.length === rows.length;
  };
  more.onclick = showMore;
  showMore();
}
