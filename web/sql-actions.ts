// What the script of the /sql page asks for.

import { HTTPException } from 'hono/http-exception';
import { z } from 'zod';
import { QueryError, type Reader } from '../store/connection/connection.js';
import { firstRows, SHOWN, TEXT_ROWS } from '../store/connection/text-rows.js';
import { ReportExistsError, saveReport } from '../store/reports/catalogue.js';
import { CHART_KINDS } from '../store/reports/report-file.js';
import { withoutSemicolon } from '../store/reports/sql-text.js';
import type { NewReport, Result } from './browser/sql/protocol.js';
import type { WebContext } from './context.js';
import { download } from './downloads.js';
import { sentByOwnPage } from './own-page.js';
import { failureOf } from './sql-failure.js';
import { plain } from './views/text.js';

const query = z.object({ sql: z.string(), format: z.string().optional() });
const newReport: z.ZodType<NewReport> = z.object({
  title: z.string().max(200),
  description: z.string().max(2000),
  sql: z.string(),
  chart: z
    .object({ kind: z.enum(CHART_KINDS), x: z.string(), y: z.array(z.string()), by: z.string().optional() })
    .optional(),
  replace: z.boolean(),
});

export async function runQuery(c: WebContext): Promise<Response> {
  const { sql, format } = await sentByOwnPage(c, query);
  try {
    if (format) return await download(guestOf(c), sql, 'query', format);
    // One row more than is shown tells that there are more.
    const settings = { max_result_rows: String(SHOWN.rows + 1), result_overflow_mode: 'break' };
    const { columns, rows, isCut } = await firstRows(guestOf(c, settings).query({ sql, format: TEXT_ROWS }));
    return c.json({ columns, rows: rows.map((row) => row.map((cell) => cell && plain(cell))), isCut } satisfies Result);
  } catch (error) {
    if (!(error instanceof QueryError)) throw error;
    return c.json(failureOf(sql, c.var.guests.withoutPaths(error.message)), 400);
  }
}

export async function saveQuery(c: WebContext): Promise<Response> {
  const { title, description, sql, chart, replace } = await sentByOwnPage(c, newReport);
  const report = { title, description, chart, method: '', query: withoutSemicolon(sql) };
  try {
    // A span or an origin puts it inside another query, so that is what has to work.
    await firstRows(guestOf(c).query({ sql: `DESCRIBE (\n${report.query}\n)`, format: TEXT_ROWS }));
    const name = await saveReport(c.var.location.data, report, replace);
    return c.json({ url: `/reports/${encodeURIComponent(name)}` });
  } catch (error) {
    if (error instanceof ReportExistsError) throw new HTTPException(409, error);
    if (!(error instanceof QueryError)) throw error;
    const { error: cause } = failureOf(sql, c.var.guests.withoutPaths(error.message));
    throw new HTTPException(400, { message: `A report is one SELECT, without FORMAT. ${cause}` });
  }
}

function guestOf(c: WebContext, settings: Record<string, string> = {}): Reader {
  return {
    async *query({ sql, format }) {
      const asked = { sql, format, isFormatFixed: true, settings: { date_time_output_format: 'iso', ...settings } };
      yield* (await c.var.guests.run(c, asked)).body;
    },
  };
}
