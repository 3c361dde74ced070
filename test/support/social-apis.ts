import { serve } from './friend-site.js';

// Imitations of the documented replies. Pages are short, and the quota small, so that a few users meet both.
const PAGE = 2;
const [QUOTA, PERIOD_MS] = [4, 1000];

/** `answer(url)` gives `[status, body, headers]`. A request past the quota gets a 429, and is counted in `refused`. */
async function serveApi(quotaHeaders, answer) {
  let [left, renewal] = [0, 0];
  const api = await serve(({ url, path }, send) => {
    if (path === '/robots.txt') return send(200, 'User-agent: *\nDisallow: /media_proxy/\n');
    if (Date.now() >= renewal) [left, renewal] = [QUOTA, Math.ceil(Date.now() / 1000) * 1000 + PERIOD_MS];
    const [status, body, headers] = left-- > 0 ? answer(url) : [429, { error: 'Too many requests' }];
    if (status === 429) api.refused++;
    const type = { 'content-type': 'application/json; charset=utf-8' };
    send(status, JSON.stringify(body), { ...type, ...quotaHeaders(Math.max(left, 0), renewal), ...headers });
  });
  return Object.assign(api, { refused: 0 });
}

/** Serves `{ name: [names followed] }`. Those in `hidden` hide their lists, and a name without a list is gone. */
export function serveMastodon(graph, hidden) {
  const names = [...new Set([...Object.keys(graph), ...Object.values(graph).flat()])];
  const idOf = (name) => String(109302436954721000n + BigInt(names.indexOf(name)));
  const account = (name) => ({
    ...{ id: idOf(name), acct: name, display_name: name.toUpperCase(), url: `https://social.test/@${name}` },
    ...{ bot: false, followers_count: 0, following_count: graph[name]?.length ?? 0 },
    hide_collections: hidden.includes(name) || null,
  });
  const quota = (left, renewal) => ({
    'X-RateLimit-Limit': QUOTA,
    'X-RateLimit-Remaining': left,
    'X-RateLimit-Reset': new Date(renewal).toISOString().replace('Z', '000Z'),
  });
  return serveApi(quota, (url) => {
    const isLookup = url.pathname === '/api/v1/accounts/lookup';
    const name = isLookup
      ? url.searchParams.get('acct')
      : names.find((one) => url.pathname === `/api/v1/accounts/${idOf(one)}/following`);
    if (!graph[name]) return [404, { error: 'Record not found' }];
    if (isLookup) return [200, account(name)];
    const from = Number(url.searchParams.get('max_id') ?? 0);
    const page = hidden.includes(name) ? [] : graph[name].slice(from, from + PAGE);
    const linkTo = (query, relation) => `<${url.origin}${url.pathname}?limit=80&${query}>; rel="${relation}"`;
    // A full page has a next one, though that may be empty.
    const links = [page.length === PAGE && linkTo(`max_id=${from + PAGE}`, 'next'), linkTo('since_id=9', 'prev')];
    return [200, page.map(account), page.length > 0 && { Link: links.filter(Boolean).join(', ') }];
  });
}

/** The same. A name that starts with `lapsed` has lost its handle. */
export function serveBluesky(graph, hidden) {
  const profile = (name) => ({
    did: `did:plc:${name}`,
    handle: name.startsWith('lapsed') ? 'handle.invalid' : `${name}.bsky.test`,
    displayName: name.toUpperCase(),
    labels: hidden.includes(name) ? [{ src: `did:plc:${name}`, val: '!no-unauthenticated' }] : [],
  });
  const quota = (left, renewal) => ({
    'RateLimit-Limit': QUOTA,
    'RateLimit-Remaining': left,
    'RateLimit-Reset': renewal / 1000,
  });
  return serveApi(quota, ({ pathname, searchParams }) => {
    const name = searchParams.get('actor').replace(/^did:plc:|\.bsky\.test$/, '');
    if (!graph[name]) return [400, { error: 'InvalidRequest', message: 'Actor not found' }];
    if (pathname === '/xrpc/app.bsky.actor.getProfile') return [200, profile(name)];
    if (pathname !== '/xrpc/app.bsky.graph.getFollows') return [501, { error: 'MethodNotImplemented' }];
    const from = Number(searchParams.get('cursor') ?? 0);
    const follows = graph[name].slice(from, from + PAGE).map(profile);
    return [200, { subject: profile(name), follows, cursor: follows.length === PAGE ? `${from + PAGE}` : undefined }];
  });
}
