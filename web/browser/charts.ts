import { getInstanceByDom, init, type EChartsOption } from 'echarts';
import type { Chart } from './chart-data.js';
import { element } from './dom.js';

const HEIGHT = 260;
const [BAR_THICKNESS, BAR_LABEL_HEIGHT, LEGEND_HEIGHT] = [9, 29, 30];
/** Behind the longest bar, for its value. */
const VALUE_WIDTH = 62;
/** With more points, a line has no dots. */
const FEW_POINTS = 60;
const MORE_COLOURS = [
  '#4c9f50',
  '#d6566b',
  '#4a7fd4',
  '#a9812f',
  '#c264b8',
  '#7d8d96',
  '#8fb339',
  '#e0663a',
  '#5fc2a5',
];

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 4 });
const short = (value: number): string =>
  Math.abs(value) < 1000 || Math.abs(value) >= 100_000 ? compact.format(value) : Math.round(value).toLocaleString('en');
const exact = (value: number): string => value.toLocaleString('en', { maximumSignificantDigits: value % 1 ? 8 : 21 });

const darkness = matchMedia('(prefers-color-scheme: dark)');
const drawn = new Map<HTMLElement, Chart>();
const widths = new WeakMap<Element, number>();
const resizes = new ResizeObserver((entries) => {
  for (const { target } of entries) if (widths.get(target) !== target.clientWidth) redraw(target as HTMLElement);
});
darkness.addEventListener('change', () => [...drawn.keys()].forEach(redraw));

/** Draws in place of what the figure showed, and again whenever its width or the colour scheme changes. */
export function draw(figure: HTMLElement, chart: Chart): void {
  drawn.set(figure, chart);
  figure.role = 'img';
  figure.ariaLabel = `Chart of ${chart.series.map(({ name }) => name).join(', ')} by ${chart.x.name}`;
  redraw(figure);
  resizes.observe(figure);
}

function redraw(figure: HTMLElement): void {
  const chart = drawn.get(figure);
  const width = figure.clientWidth;
  widths.set(figure, width);
  if (!chart || width === 0) return;
  const { kind, labels, series } = chart;
  const legendHeight = hasLegend(chart) ? LEGEND_HEIGHT : 0;
  const barsHeight = labels.length * (BAR_LABEL_HEIGHT + series.length * BAR_THICKNESS);
  const height = (kind === 'bars' ? barsHeight : HEIGHT) + legendHeight;
  figure.style.height = `${height}px`;
  const instance = getInstanceByDom(figure) ?? init(figure, null, { renderer: 'svg', locale: 'EN' });
  instance.resize({ width, height });
  instance.setOption(optionsOf(chart, width), { notMerge: true });
}

const hasLegend = ({ kind, series }: Chart): boolean => kind !== 'bars' || series.length > 1;

function colour(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function optionsOf(chart: Chart, width: number): EChartsOption {
  const { kind } = chart;
  return {
    animation: false,
    useUTC: true,
    color: [...[0, 1, 2].map((index) => colour(`series-${index}`)), ...MORE_COLOURS],
    textStyle: { fontFamily: getComputedStyle(document.body).fontFamily },
    legend: {
      show: hasLegend(chart),
      type: 'scroll',
      bottom: 0,
      left: 0,
      icon: 'roundRect',
      itemWidth: 11,
      itemHeight: 11,
      textStyle: { color: colour('muted'), width: width / 2, overflow: 'truncate' },
      pageTextStyle: { color: colour('muted') },
    },
    tooltip: {
      trigger: kind === 'scatter' ? 'item' : 'axis',
      axisPointer: { type: kind === 'line' ? 'line' : 'shadow' },
      confine: true,
      className: 'tip',
      backgroundColor: colour('card'),
      borderColor: colour('line'),
      formatter: (hovered) => tipOf(chart, [hovered].flat()),
    },
    ...(kind === 'bars' ? lying(chart, width) : upright(chart)),
  };
}

/** Elements and not markup, since labels are crawled text. */
function tipOf({ x, labels, series }: Chart, hovered: { seriesIndex?: number; data?: unknown }[]): HTMLElement {
  const points = hovered.map(({ seriesIndex = 0, data }) => ({ name: series[seriesIndex]?.name, ...(data as Point) }));
  const lines = points.map(({ name, amount }) =>
    element('div', {}, `${name}: ${amount === null ? 'NULL' : exact(amount)}`),
  );
  return element('div', {}, element('strong', {}, labelOf(x, labels[points[0]?.place ?? 0] ?? '')), ...lines);
}

interface Point {
  place: number;
  amount: number | null;
}

/** Each name stands above its bar, where it has the chart's whole width. */
function lying(chart: Chart, width: number): EChartsOption {
  const { x, labels, series, most } = chart;
  const hasNegative = series.some(({ points }) => points.some(([, amount]) => (amount ?? 0) < 0));
  return {
    grid: {
      left: 0,
      right: VALUE_WIDTH,
      top: 11,
      bottom: (hasLegend(chart) ? LEGEND_HEIGHT : 0) - 11,
      outerBoundsMode: 'none',
    },
    xAxis: {
      type: 'value',
      show: false,
      max: most ?? (({ max }) => Math.max(0, max)),
      min: hasNegative ? 'dataMin' : 0,
    },
    yAxis: {
      type: 'category',
      data: labels.map((label) => labelOf(x, label)),
      inverse: true,
      axisLine: { show: false, onZero: false },
      axisTick: { show: false },
      axisLabel: {
        interval: 0,
        inside: true,
        margin: 0,
        verticalAlign: 'bottom',
        padding: [0, 0, 2 + (series.length * BAR_THICKNESS) / 2, 0],
        width,
        overflow: 'truncate',
        ellipsis: '…',
        color: colour('text'),
        fontSize: 13,
        lineHeight: 16,
      },
    },
    series: series.map(({ name, points }) => ({
      type: 'bar',
      name,
      barWidth: BAR_THICKNESS,
      barGap: 0,
      barMinHeight: 1,
      itemStyle: { borderRadius: 3 },
      label: {
        show: true,
        position: 'right',
        color: colour('muted'),
        fontSize: series.length > 1 ? 10 : 12,
        formatter: ({ data }) => short((data as Point).amount ?? NaN) + (name.startsWith('percent') ? '%' : ''),
      },
      data: points.map(([place, amount]) => ({ value: [amount, place], place, amount })),
    })),
  };
}

function upright({ kind, x, labels, series, isStacked, marked, most }: Chart): EChartsOption {
  // One time alone gives no scale.
  const isOverTime = x.kind === 'time' && labels.length > 1;
  const scale = isOverTime ? 'time' : x.kind === 'number' && kind !== 'columns' ? 'value' : 'category';
  const positions = labels.map((label, place) =>
    ({ time: timeOf, value: Number, category: () => place })[scale](label),
  );
  const isWhole = series.every(({ points }) => points.every(([, amount]) => Number.isInteger(amount ?? 0)));
  // Unless it is given, the library takes a line's height from a CJK letter, which may have no font.
  const axisLabel = { color: colour('muted'), lineHeight: 14, hideOverlap: true, textMargin: [0, 4] };
  const lineStyle = { color: colour('line') };
  return {
    grid: { left: 0, right: 6, top: 10, bottom: LEGEND_HEIGHT, outerBoundsMode: 'same', outerBoundsContain: 'all' },
    xAxis: {
      ...{ name: x.kind === 'time' ? '' : x.name, nameLocation: 'middle', nameTextStyle: { color: colour('muted') } },
      ...{ axisLine: { lineStyle }, axisTick: { lineStyle }, splitLine: { show: false } },
      ...(scale === 'category' && {
        type: scale,
        data: labels.map((label) => labelOf(x, label)),
        axisLabel: {
          ...axisLabel,
          formatter: (label: string) => (label.length > 20 ? `${label.slice(0, 19)}…` : label),
        },
      }),
      ...(scale === 'value' && {
        type: scale,
        scale: true,
        axisLabel: { ...axisLabel, formatter: valueLabel(positions) },
      }),
      ...(scale === 'time' && { type: scale, axisLabel: { ...axisLabel, formatter: TIME_LABELS } }),
    } as EChartsOption['xAxis'],
    yAxis: {
      type: 'value',
      scale: kind === 'scatter',
      minInterval: isWhole ? 1 : 0,
      splitNumber: 4,
      ...(most !== undefined && { max: most }),
      splitLine: { lineStyle },
      axisLabel: { ...axisLabel, formatter: short },
    },
    series: series.map(({ name, points }) => {
      const data = points.map(([place, amount]) => ({
        ...{ value: [positions[place] ?? null, amount], place, amount },
        ...(place === marked && { itemStyle: { color: colour('series-1') } }),
      }));
      if (kind === 'scatter') return { type: 'scatter', name, data, symbolSize: 7 };
      if (kind !== 'line') return { type: 'bar', name, data, barMaxWidth: 56, ...(isStacked && { stack: 'all' }) };
      data.sort((a, b) => (a.value[0] ?? 0) - (b.value[0] ?? 0));
      return { type: 'line', name, data, symbol: 'circle', showSymbol: points.length <= FEW_POINTS };
    }),
  };
}

/** Any label may be hidden for lack of space, so each tells its own day. */
const TIME_LABELS = {
  year: '{yyyy}',
  month: '{MMM} {yyyy}',
  day: '{d} {MMM}',
  hour: '{HH}:{mm}\n{d} {MMM}',
  minute: '{HH}:{mm}\n{d} {MMM}',
};

/** Years and other numbers that lie close together would all have the same short form. */
function valueLabel(values: number[]): (value: number) => string {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return most >= 10_000 && most - least > most / 50 ? short : String;
}

function labelOf({ kind }: Chart['x'], text: string): string {
  return kind === 'time' ? text.replace('T', ' ').replace(/(:00(\.0+)?)?Z$/, '') : text;
}

function timeOf(text: string): number {
  return Date.parse(text.length <= 10 ? text : text.replace(' ', 'T').replace(/Z?$/, 'Z'));
}
