import { html as svg } from 'hono/html';
import { compact, type Markup } from './text.js';

/** What fits across a chart on a phone, with a gap of two after each label. */
const AXIS_CHARACTERS = 44;
const LINE_PIXELS = 15;

export const percent = (fraction: number): string => `${(100 * fraction).toFixed(2)}%`;

/** The least round number, with a round half, that is `most` or more. */
export function axisTop(most: number): number {
  const power = 10 ** Math.floor(Math.log10(most));
  return power * ([1, 2, 3, 4, 6, 8].find((factor) => factor * power >= most) ?? 10);
}

export function valueAxis(top: number): Markup[] {
  return [0, 0.5, 1].map((share) => {
    const y = percent(1 - share);
    return svg`<line x2="100%" y1="${y}" y2="${y}"/><text class="end" y="${y}" dx="-6" dy="4">${compact(top * share)}</text>`;
  });
}

/** Labels every nth column, for the least n that leaves room. A time stands above its date, which is not repeated. */
export function labelAxis(labels: readonly string[]): Markup[] {
  const lines = labels.map((label) => /^(\d{4}-\d\d-\d\d) (.+)$/.exec(label)?.slice(1).reverse() ?? [label]);
  const shownAt = (step: number): { column: number; line: number; text: string }[] =>
    [0, 1].flatMap((line) =>
      lines.flatMap(({ [line]: text }, column) =>
        text === undefined || column % step !== 0 || (line === 1 && lines[column - step]?.[1] === text)
          ? []
          : { column, line, text },
      ),
    );
  const fits = (shown: ReturnType<typeof shownAt>): boolean =>
    shown.every(({ column, line, text }, index) => {
      const next = shown[index + 1];
      return (
        next?.line !== line ||
        ((next.column - column) / labels.length) * AXIS_CHARACTERS >= (text.length + next.text.length) / 2 + 2
      );
    });
  let step = 1;
  while (!fits(shownAt(step))) step++;
  return shownAt(step).map(
    ({ column, line, text }) =>
      svg`<text class="tick" x="${percent((column + 0.5) / labels.length)}" y="100%" dy="${LINE_PIXELS * (line + 1) + 3}">${text}</text>`,
  );
}
