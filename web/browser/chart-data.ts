// From rows to what a chart shows. The server uses this for reports, and the /sql page for its results.

export interface Column {
  name: string;
  kind: 'number' | 'time' | 'text';
}

export interface Table {
  columns: Column[];
  rows: (string | null)[][];
}

/** Bars lie on their side and compare things. Columns stand upright and follow a scale. */
export type ChartKind = 'bars' | 'columns' | 'line' | 'scatter';

/** Which columns to draw, by name. */
export interface ChartChoice {
  kind: ChartKind;
  x: string;
  y: string[];
  /** Each of its values gets a series. */
  by?: string | undefined;
}

export interface Chart {
  kind: ChartKind;
  x: Column;
  /** The values of `x`. */
  labels: string[];
  /** Each point is an index into `labels`, and a value. */
  series: { name: string; points: [number, number | null][] }[];
  isStacked?: boolean;
  /** The index of a label to highlight. */
  marked?: number;
  /** The end of the value axis, so that two charts can share one. */
  most?: number | undefined;
  /** What had to be left out. */
  note?: string;
}

const MOST_BARS = 50;
const MOST_SERIES = 12;

/** The last number is most often the one that a query computed, and the most varied column before it names the rows. */
export function suggestChart({ columns, rows }: Table): ChartChoice | undefined {
  const at = columns.findLastIndex(({ kind }) => kind === 'number');
  const variety = (column: Column): number =>
    column.kind === 'number' ? 0 : new Set(rows.map((row) => row[columns.indexOf(column)])).size;
  const others = at > 0 ? columns.slice(0, at) : columns.slice(1);
  const [x] = others.toSorted((a, b) => variety(b) - variety(a));
  const y = columns[at];
  if (!x || !y) return undefined;
  const kind = x.kind === 'text' ? 'bars' : x.kind === 'time' ? 'line' : 'columns';
  return { kind, x: x.name, y: [y.name] };
}

export function chartOf({ columns, rows }: Table, { kind, x, y, by }: ChartChoice): Chart {
  const indexOf = (name: string | undefined): number => columns.findIndex((column) => column.name === name);
  const [xAt, byAt] = [indexOf(x), indexOf(by)];
  const xColumn = columns[xAt] ?? { name: x, kind: 'text' };
  const labels: string[] = [];
  const places = new Map<string, number>();
  const series = new Map<string, Chart['series'][number]['points']>();
  for (const row of rows) {
    // A scale has no place for NULL.
    if (row[xAt] === null && xColumn.kind !== 'text') continue;
    const label = row[xAt] ?? 'NULL';
    // Two rows of one name stay two bars, unless they are to stand side by side as series.
    const place = (byAt < 0 && kind === 'bars' ? undefined : places.get(label)) ?? labels.push(label) - 1;
    places.set(label, place);
    for (const column of y) {
      const name = byAt < 0 ? column : `${row[byAt] ?? 'NULL'}${y.length > 1 ? `: ${column}` : ''}`;
      const value = Number(row[indexOf(column)] ?? NaN);
      if (!series.has(name)) series.set(name, []);
      series.get(name)?.push([place, Number.isFinite(value) ? value : null]);
    }
  }
  const shown = kind === 'bars' ? labels.slice(0, MOST_BARS) : labels;
  const notes = [
    shown.length < labels.length && `the first ${MOST_BARS} of ${labels.length.toLocaleString('en')} bars`,
    series.size > MOST_SERIES && `the first ${MOST_SERIES} of ${series.size.toLocaleString('en')} series`,
  ].filter(Boolean);
  return {
    kind,
    x: xColumn,
    labels: shown,
    series: [...series]
      .slice(0, MOST_SERIES)
      .map(([name, points]) => ({ name, points: points.filter(([place]) => place < shown.length) })),
    ...(notes.length > 0 && { note: `The chart has ${notes.join(' and ')}.` }),
  };
}
