import { html as svg } from 'hono/html';
import type { Markup } from './text.js';

export interface Box {
  id: string;
  column: number;
  /** May be a fraction, to centre a short column. */
  row: number;
  /** SVG, drawn from the box's top left corner. */
  content: Markup;
  style: string;
  href?: string;
}

export interface Arrow {
  from: string;
  to: string;
  isStrong: boolean;
}

export interface Grid {
  width: number;
  height: number;
  gapX: number;
  gapY: number;
}

const MARGIN = 2;

/** Boxes on a grid, joined from left to right. It scrolls where the page is too narrow. */
export function diagram(label: string, boxes: readonly Box[], arrows: readonly Arrow[], grid: Grid): Markup {
  const { width, height, gapX, gapY } = grid;
  const xOf = ({ column }: Box): number => MARGIN + column * (width + gapX);
  const yOf = ({ row }: Box): number => MARGIN + row * (height + gapY);
  const byId = new Map(boxes.map((box) => [box.id, box]));
  const lines = arrows
    .toSorted((a, b) => Number(a.isStrong) - Number(b.isStrong))
    .map(({ from, to, isStrong }) => {
      const [start, end] = [byId.get(from), byId.get(to)];
      if (!start || !end) return false;
      const [x1, y1, x2, y2] = [xOf(start) + width, yOf(start) + height / 2, xOf(end), yOf(end) + height / 2];
      const bend = x2 - gapX / 2;
      return svg`<path class="${isStrong ? 'strong' : ''}" d="M${x1} ${y1}H${x2 - gapX}C${bend} ${y1} ${bend} ${y2} ${x2} ${y2}"/>`;
    });
  const shapes = boxes.map((box) => {
    const shape = svg`<g class="box ${box.style}" transform="translate(${xOf(box)} ${yOf(box)})"><rect width="${width}" height="${height}" rx="9"/>${box.content}</g>`;
    return box.href ? svg`<a href="${box.href}">${shape}</a>` : shape;
  });
  const right = Math.max(...boxes.map(xOf)) + width + MARGIN;
  const bottom = Math.max(...boxes.map(yOf)) + height + MARGIN;
  return svg`<div class="diagram scroll" role="group" aria-label="${label}"><svg width="${right}" height="${bottom}">${lines}${shapes}</svg></div>`;
}
