import { serve } from './friend-site.js';
import { bluesky, mastodon } from './social-replies.mjs';

const MINUTE = 60_000;
const isPaged = ({ searchParams }) => ['page', 'min_id', 'max_id', 'since_id'].some((name) => searchParams.get(name));

/** Counts requests in fixed windows of `clock`. One past a limit gets a 429, and is counted in `refused`. */
async function serveApi(answer, limits, headersOf, clock) {
  const used = new Map();
  const api = await serve(({ url, path }, send) => {
    if (path === '/robots.txt') return send(200, 'User-agent: *\nDisallow: /media_proxy/\n');
    const now = clock.now();
    const quotas = limits
      .filter(({ applies }) => applies?.(url) ?? true)
      .map(({ limit, period }) => {
        const renewal = now - (now % period) + period;
        const key = `${period} ${renewal}`;
        return { limit, renewal, left: limit - used.set(key, (used.get(key) ?? 0) + 1).get(key) };
      });
    const [tightest] = quotas.sort((a, b) => a.left - b.left);
    const [status, body, headers] = tightest.left >= 0 ? answer(url) : [429, { error: 'Too many requests' }];
    if (status === 429) api.refused++;
    const standard = { 'content-type': 'application/json; charset=utf-8', date: new Date(now).toUTCString() };
    const quota = headersOf({ ...tightest, left: Math.max(tightest.left, 0) });
    send(status, JSON.stringify(body), { ...standard, ...quota, ...headers });
  });
  return Object.assign(api, { refused: 0 });
}

/** With Mastodon's own limits. `tellsLimits: false` stands for a proxy that drops the headers. */
export function serveMastodon(graph, { clock = Date, tellsLimits = true, ...accounts } = {}) {
  const limits = [
    { limit: 300, period: 5 * MINUTE },
    { limit: 300, period: 15 * MINUTE, applies: isPaged },
  ];
  const headersOf = ({ limit, left, renewal }) =>
    tellsLimits && {
      'X-RateLimit-Limit': limit,
      'X-RateLimit-Remaining': left,
      'X-RateLimit-Reset': new Date(renewal).toISOString().replace('Z', '000Z'),
    };
  return serveApi(mastodon(graph, accounts), limits, headersOf, clock);
}

export function serveBluesky(graph, { clock = Date, limit = 3000, ...accounts } = {}) {
  const headersOf = ({ left, renewal }) => ({
    'RateLimit-Limit': limit,
    'RateLimit-Remaining': left,
    'RateLimit-Reset': renewal / 1000,
  });
  return serveApi(bluesky(graph, accounts), [{ limit, period: 5 * MINUTE }], headersOf, clock);
}
