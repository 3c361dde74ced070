// A report is a query behind a heading of comments: its title, its description, its chart, and last any method.

import { withoutSemicolon } from './sql-text.js';

export const CHART_KINDS = ['bars', 'columns', 'line', 'scatter'] as const;

export interface ReportChart {
  kind: (typeof CHART_KINDS)[number];
  /** The columns to draw. One entry may list several. */
  y: string[];
  /** The column that labels them. Default: the first. */
  x?: string | undefined;
  /** A column whose values each get a series. */
  by?: string | undefined;
}

export interface ReportText {
  title: string;
  description: string;
  /** How it comes to its figures, and what they can't tell. Empty where the description says it all. */
  method: string;
  chart: ReportChart | undefined;
  /** Without the heading and a last semicolon, so that it can stand inside another query. */
  query: string;
}

const HEADING = /^\s*((?:[ \t]*--.*(?:\n|$))*)/;
const KEYED = new RegExp(`^(title|description|method|along|by|${CHART_KINDS.join('|')})\\s*:\\s*(.*)`, 'i');

export function parseReport(file: string, name: string): ReportText {
  const text = file.replace(/\r\n?/g, '\n');
  const [whole = '', heading = ''] = HEADING.exec(text) ?? [];
  const keyed: Record<string, string[]> = {};
  const plain: string[] = [];
  for (const line of heading.split('\n').map((comment) => comment.replace(/^\s*-+/, '').trim())) {
    const [, key, value = ''] = KEYED.exec(line) ?? [];
    if (key && !(keyed.method && /^(along|by)$/i.test(key))) (keyed[key.toLowerCase()] ??= []).push(value);
    else if (line) (keyed.method ?? plain).push(line);
  }
  const kind = CHART_KINDS.find((one) => one in keyed);
  return {
    title: keyed.title?.[0] || plain.shift() || name,
    description: [...(keyed.description ?? []), ...plain].join(' '),
    method: keyed.method?.join(' ').trim() ?? '',
    chart: kind && { kind, y: keyed[kind] ?? [], x: keyed.along?.[0], by: keyed.by?.[0] },
    query: withoutSemicolon(text.slice(whole.length)),
  };
}

export function formatReport({ title, description, method, chart, query }: ReportText): string {
  const oneLine = (text: string): string => text.replace(/\s+/g, ' ').trim();
  const unkeyed = (key: string, text: string): string =>
    KEYED.test(text) || text[0] === '-' ? `${key}: ${text}` : text;
  const lines = [
    unkeyed('Title', oneLine(title)),
    unkeyed('Description', oneLine(description)),
    ...(chart?.y.map((column) => `${chart.kind.replace(/./, (first) => first.toUpperCase())}: ${column}`) ?? []),
    chart?.x && `Along: ${chart.x}`,
    chart?.by && `By: ${chart.by}`,
    ...(method ? (`Method: ${method}`.match(/\S.{0,115}(?= |$)|\S+/g) ?? []) : []),
  ];
  // The empty line keeps a comment at the query's start out of the heading.
  return `${lines.map((line) => (line ? `-- ${oneLine(line)}\n` : '')).join('')}\n${query}\n`;
}
