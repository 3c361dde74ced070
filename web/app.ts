import { STATUS_CODES } from 'node:http';
import { Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { NONCE, secureHeaders } from 'hono/secure-headers';
import { causeOf, UnavailableError, UsageError, WeirError } from '../base/errors.js';
import type { Log } from '../base/log.js';
import type { Connection } from '../store/connection/connection.js';
import type { StoreLocation } from '../store/open.js';
import { FEED_PATH, guardAccess, isOwner } from './access.js';
import { api } from './api.js';
import { assets } from './assets.js';
import type { WebContext, WebEnv } from './context.js';
import { GuestQueries } from './guest-queries.js';
import { limitQueries } from './limits.js';
import { metricsRoute } from './metrics.js';
import { deadLettersPage } from './pages/dead-letters.js';
import { changesPage } from './pages/friends-changes.js';
import { friendsPage } from './pages/friends.js';
import { pipelinePage, pipelineStatus } from './pages/pipeline.js';
import { problemPage } from './pages/problem.js';
import { reportPage } from './pages/report.js';
import { reportsPage } from './pages/reports.js';
import { searchPage } from './pages/search.js';
import { sqlPage } from './pages/sql.js';
import { startPage } from './pages/start.js';
import { titlePage } from './pages/title.js';
import { torrentPage } from './pages/torrent.js';
import { readiness } from './readiness.js';
import { removalAction } from './removal-actions.js';
import type { Removals } from './removals.js';
import { searchFeed } from './rss.js';
import type { Runs } from './runs.js';
import type { Searches } from './searches.js';
import { runQuery, saveQuery } from './sql-actions.js';
import { Summaries } from './summaries.js';
import { torznab, torznabError } from './torznab.js';

interface AppOptions {
  connection: Connection;
  log: Log;
  token: string | undefined;
  runs: Runs;
  location: StoreLocation;
  searches: Searches;
  removals: Removals;
}

const [SELF, NONE] = [["'self'"], ["'none'"]];
const POLICY = {
  defaultSrc: NONE,
  baseUri: NONE,
  frameAncestors: NONE,
  // For the import map, and for the style sheet that the editor makes.
  scriptSrc: [...SELF, NONCE],
  styleSrc: [...SELF, NONCE],
  imgSrc: SELF,
  connectSrc: SELF,
  formAction: SELF,
};

export function createApp({ connection, log, token, runs, location, searches, removals }: AppOptions): Hono<WebEnv> {
  const limited = limitQueries(connection, location);
  const guests = new GuestQueries(connection, location);
  const summaries = new Summaries({ connection: limited(), guest: guests.guest });
  const app = new Hono<WebEnv>({ strict: false });

  app.use(secureHeaders({ contentSecurityPolicy: POLICY, strictTransportSecurity: false, xFrameOptions: 'DENY' }));
  // Before the guard: a probe has no token, and these tell nothing about the data.
  app.get('/healthz', (c) => (runs.isOwnEnding ? c.text('stopping\n', 503) : c.text('ok\n')));
  app.get('/readyz', readiness(connection, runs));
  app.route('/static', assets);
  app.use(guardAccess(token), (c, next) => {
    c.set('store', limited(c.req.raw.signal));
    c.set('guests', guests);
    c.set('summaries', summaries);
    c.set('runs', runs);
    c.set('location', location);
    c.set('searches', searches);
    c.set('removals', removals);
    c.set('isOwner', isOwner(c, token));
    return next();
  });

  app.get('/', startPage);
  app.get('/search', searchPage);
  app.get(FEED_PATH, searchFeed);
  app.get('/torrents/:hash', torrentPage);
  app.get('/titles/:kind/:words', titlePage);
  app.post('/removals', removalAction('remove'));
  app.post('/removals/undo', removalAction('undo'));
  app.get('/friends', friendsPage);
  app.get('/friends/changes', changesPage);
  app.get('/reports', reportsPage);
  app.get('/reports/:name', reportPage);
  app.post('/reports', saveQuery);
  app.get('/sql', sqlPage);
  app.post('/sql', runQuery);
  app.get('/pipeline', pipelinePage);
  app.get('/pipeline/status', pipelineStatus);
  app.get('/pipeline/dead-letters', deadLettersPage);
  app.get('/metrics', metricsRoute(runs));
  app.get('/api', torznab);
  app.route('/api/v1', api);

  app.notFound((c) => refuse(c, new HTTPException(404, { message: 'There is nothing at this address.' })));
  app.onError((error, c) => {
    if (error instanceof HTTPException) return refuse(c, error);
    if (error instanceof UnavailableError) return refuse(c, new HTTPException(503, error), 'Not responding');
    if (error instanceof WeirError) {
      return refuse(c, new HTTPException(error instanceof UsageError ? 400 : 503, { message: error.message }));
    }
    if (!c.req.raw.signal.aborted) log.warn(`${c.req.path}: ${causeOf(error)}`);
    return refuse(c, new HTTPException(500, { message: "The request failed. Weir's log has the cause." }));
  });
  return app;
}

/** Answers in the form that the route's callers read. */
function refuse(c: WebContext, { status, message }: HTTPException, title?: string): Response | Promise<Response> {
  c.status(status);
  if (c.req.path === '/api') return torznabError(c, status, message);
  if (c.req.path.startsWith('/api/') || c.req.method === 'POST') return c.json({ error: message });
  return problemPage(c, title ?? STATUS_CODES[status] ?? 'Error', message);
}
