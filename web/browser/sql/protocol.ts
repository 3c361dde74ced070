// What the /sql page and its server send each other.

import type { ChartChoice, Table } from '../chart-data.js';

export interface Result extends Table {
  /** The query has more rows than these. */
  isCut: boolean;
}

/** Offsets into the query's text. */
export interface Place {
  from: number;
  to: number;
}

export interface Failure {
  error: string;
  place?: Place | undefined;
}

export interface NewReport {
  title: string;
  description: string;
  sql: string;
  chart?: ChartChoice | undefined;
  /** Whether it may take the place of a saved report of its name. */
  replace: boolean;
}

export interface PageState {
  sql: string;
  /** A report's chart. Without `x`, it runs along the first column. */
  chart?: (Omit<ChartChoice, 'x'> & { x?: string | undefined }) | undefined;
  /** False where another site may have chosen the query. */
  mayRun: boolean;
  views: { name: string; columns: { name: string; type: string; meaning: string }[] }[];
}
