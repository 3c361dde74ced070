// What an address says about reports.

import { HTTPException } from 'hono/http-exception';
import { UsageError } from '../base/errors.js';
import { findReport, type Report } from '../store/reports/catalogue.js';
import { readScope, type TypedScope } from '../store/reports/scope.js';
import type { WebContext } from './context.js';
import type { AskedScope } from './summaries.js';

export function reportOf(c: WebContext, name = c.req.param('name') ?? ''): Report {
  try {
    return findReport(c.var.location.data, name.slice(0, 255));
  } catch (error) {
    throw error instanceof UsageError ? new HTTPException(404, error) : error;
  }
}

export function typedScopeOf(c: WebContext): TypedScope {
  const { since, until } = c.req.query();
  return { since, until, origin: c.req.queries('origin')?.filter(Boolean) };
}

export async function scopeOf(c: WebContext, typed = typedScopeOf(c)): Promise<AskedScope> {
  return { ...(await readScope(c.var.store, typed)), typed };
}

/** For a page with the form: a slip in it is told there, beside what was typed. */
export async function scopeOrMistake(c: WebContext): Promise<{ scope: AskedScope; mistake?: string }> {
  try {
    return { scope: await scopeOf(c) };
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    c.status(400);
    return { scope: await scopeOf(c, {}), mistake: error.message };
  }
}
