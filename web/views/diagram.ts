import { html as svg } from 'hono/html';
import type { Markup } from './text.js';

export interface Box {
  id: string;
  /** How far along the flow it stands. */
  step: number;
  /** Where across the flow. May be a fraction, to centre a step with few boxes. */
  lane: number;
  /** SVG, drawn from the box's top left corner. */
  content: Markup;
  style: string;
  href?: string;
}

export interface Arrow {
  from: string;
  to: string;
  isStrong: boolean;
  isDashed?: boolean | undefined;
}

export interface Grid {
  width: number;
  height: number;
  stepGap: number;
  laneGap: number;
}

const MARGIN = 2;
/** A drawing shrinks to fit the page unless its text would get too small. Then it turns, or scrolls. */
const WIDEST_SHRUNK = { across: 1500, down: 450 };

/** Joined boxes. They are drawn both left to right and top to bottom, and the style sheet shows what fits. */
export function diagram(label: string, boxes: readonly Box[], arrows: readonly Arrow[], grid: Grid): Markup {
  const drawings = (['across', 'down'] as const).map((flow) => draw(boxes, arrows, grid, flow));
  return svg`<div class="diagram scroll" role="group" aria-label="${label}">${drawings}</div>`;
}

function draw(boxes: readonly Box[], arrows: readonly Arrow[], grid: Grid, flow: 'across' | 'down'): Markup {
  const { width, height, stepGap, laneGap } = grid;
  const [length, breadth] = flow === 'across' ? [width, height] : [height, width];
  const point = (along: number, aside: number): number[] => (flow === 'across' ? [along, aside] : [aside, along]);
  const along = ({ step }: Box): number => MARGIN + step * (length + stepGap);
  const aside = ({ lane }: Box): number => MARGIN + lane * (breadth + laneGap);
  const byId = new Map(boxes.map((box) => [box.id, box]));
  const lines = arrows
    .toSorted((a, b) => Number(a.isStrong) - Number(b.isStrong))
    .map(({ from, to, isStrong, isDashed }) => {
      const [start, end] = [byId.get(from), byId.get(to)];
      if (!start || !end) return false;
      const [leaves, arrives, bend] = [aside(start) + breadth / 2, aside(end) + breadth / 2, along(end) - stepGap / 2];
      const straight = [point(along(start) + length, leaves), point(along(end) - stepGap, leaves)];
      const curve = [point(bend, leaves), point(bend, arrives), point(along(end), arrives)];
      return svg`<path class="${isStrong && 'strong'} ${isDashed && 'dashed'}" d="M${straight.join(' ')}C${curve.join(' ')}"/>`;
    });
  const shapes = boxes.map((box) => {
    const shape = svg`<g class="box ${box.style}" transform="translate(${point(along(box), aside(box)).join()})">
      <rect width="${width}" height="${height}" rx="9"/>${box.content}</g>`;
    return box.href ? svg`<a href="${box.href}">${shape}</a>` : shape;
  });
  const [right = 0, bottom] = point(
    Math.max(...boxes.map(along)) + length + MARGIN,
    Math.max(...boxes.map(aside)) + breadth + MARGIN,
  );
  return svg`<svg class="${flow} ${right <= WIDEST_SHRUNK[flow] && 'fitted'}" width="${right}" height="${bottom}"
    viewBox="0 0 ${right} ${bottom}">${lines}${shapes}</svg>`;
}
