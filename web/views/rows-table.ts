import { html } from 'hono/html';
import { plain, type Markup } from './text.js';

interface Heading {
  name: string;
  /** Its cells stand at the right, on one line. */
  isFigure?: boolean;
}

/** On a phone each row becomes a block, in which every cell but the first has its heading before it. */
export function rowsTable(headings: readonly Heading[], rows: readonly (readonly (Markup | string)[])[]): Markup {
  const style = (at: number): string => (headings[at]?.isFigure ? 'value' : '');
  const head = headings.map(({ name }, at) => html`<th class="${style(at)}">${plain(name)}</th>`);
  const body = rows.map(
    (cells) =>
      html`<tr>
        ${cells.map((cell, at) => html`<td class="${style(at)}" data-label="${headings[at]?.name}">${cell}</td>`)}
      </tr>`,
  );
  return html`<div class="scroll">
    <table class="rows">
      <thead>
        <tr>
          ${head}
        </tr>
      </thead>
      <tbody>
        ${body}
      </tbody>
    </table>
  </div>`;
}
