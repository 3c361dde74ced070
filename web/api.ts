import { Hono } from 'hono';
import { z } from 'zod';
import { UsageError } from '../base/errors.js';
import { stringifyJson } from '../base/json.js';
import { objectsOf } from '../store/connection/text-rows.js';
import { shortestChains } from '../store/graph/chains.js';
import { doubtAbout, findUsers, similarNames } from '../store/graph/friends.js';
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
    const { user = '', site } = c.req.query();
    if (!user.trim()) throw new UsageError('user: expected a name');
    const found = await findUsers(c.var.store, user, site);
    if (found.length === 0) {
      return c.json(
        { error: 'No crawl has met this user.', suggestions: await similarNames(c.var.store, user, site) },
        404,
      );
    }
    const users = [];
    for (const one of found) {
      const { count, chains } = await shortestChains(c.var.store, one, MOST_CHAINS);
      const note = await doubtAbout(c.var.store, one.site, one.level, true);
      users.push({ ...one, key: undefined, chain_count: String(count), chains, note });
    }
    return c.json({ users });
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
