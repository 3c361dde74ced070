import { Hono } from 'hono';
import { z } from 'zod';
import { UsageError } from '../base/errors.js';
import { stringifyJson } from '../base/json.js';
import { objectsOf } from '../store/connection/text-rows.js';
import { chainsFromRoot } from '../store/graph/roots.js';
import { lookUp, similarUsers, type Profile } from '../store/graph/users.js';
import { allReports } from '../store/reports/catalogue.js';
import { inScope } from '../store/reports/scope.js';
import { parseTyped, wholeNumber } from '../store/search/filters.js';
import { activityOf, filesOf } from '../store/torrents/details.js';
import type { WebEnv } from './context.js';
import { resultsFor, searchOf, suggestionOf, torrentOf } from './queries.js';
import { reportOf, scopeOf } from './report-requests.js';

const MOST_CHAINS = 100;
const filePaging = z.object({
  limit: wholeNumber(1, 10_000).default(1000),
  offset: wholeNumber(0, 2 ** 31).default(0),
});

export const api = new Hono<WebEnv>()
  .get('/search', async (c) => {
    const search = searchOf(c);
    const results = await resultsFor(c, search);
    return c.json({ ...results, suggestion: await suggestionOf(c, search, results.total) });
  })
  .get('/torrents/:hash', async (c) => {
    const paging = parseTyped(filePaging, c.req.query());
    const torrent = await torrentOf(c);
    const files = await filesOf(c.var.store, torrent.infohash, paging);
    return c.json({ ...torrent, files, sightings: await activityOf(c.var.store, torrent) });
  })
  .get('/path', async (c) => {
    const { store } = c.var;
    const { user: typed = '', root: typedRoot, site } = c.req.query();
    if (!typed.trim()) throw new UsageError('user: expected a name');
    const refuse = (error: string, others: Profile[] = []): Response =>
      c.json({ error, suggestions: others.map(({ site, name }) => ({ site, name })) }, 404);
    const { users: found, namesakes } = await lookUp(store, typed, site);
    if (found.length === 0 && namesakes.length > 0) return refuse('Several users have this name.', namesakes);
    if (found.length === 0) return refuse('No crawl has met this user.', await similarUsers(store, typed, site));
    const roots = typedRoot ? (await lookUp(store, typedRoot, site)).users : undefined;
    const users = [];
    for (const user of found) {
      const root = roots?.find((one) => one.site === user.site && one.level === 0);
      const answer = (!roots || root) && (await chainsFromRoot(store, { user, root, limit: MOST_CHAINS }));
      if (!answer) continue;
      const { count, chains, doubt: note } = answer;
      const [{ site, name, status }, path = []] = [user, chains[0]];
      users.push({ site, name, level: path.length - 1, path, status, chain_count: String(count), chains, note });
    }
    return users.length > 0 ? c.json({ users }) : refuse('No chain leads from such a root to this user.');
  })
  .get('/reports', (c) => {
    const reports = allReports(c.var.location.data).map(({ name, title, description }) => ({
      name,
      title,
      description,
    }));
    return c.json({ reports });
  })
  .get('/reports/:name', async (c) => {
    const [report, scope] = [reportOf(c), await scopeOf(c)];
    const { name, title, description, method } = report;
    const summary = await c.var.summaries.of(report, scope);
    const answer = {
      ...{ name, title, description, method, sql: inScope(report.query, scope), rows: objectsOf(summary) },
      ...{ is_cut: summary.isCut, counted_at: new Date(summary.countedAt).toISOString() },
    };
    return c.body(stringifyJson(answer), 200, { 'Content-Type': 'application/json' });
  });
