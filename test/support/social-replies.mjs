// What Mastodon and Bluesky answer, after their source code. Each function gives one that takes a URL and gives
// `[status, body, headers]`. `graph` is `{ name: [names followed] }`, and may be changed meanwhile. A name without a list is
// gone. Pages are short, so that a few users need several.

const PAGE = 2;

/**
 * A name with an @ lives on another server. `counts` overrides the stated lengths. Before `version` 4.3 nothing marks
 * the accounts that are `hidden`.
 */
export function mastodon(graph, { hidden = [], suspended = [], counts = {}, version = 4.3 } = {}) {
  const names = [];
  const idOf = (name) =>
    String(109302436954721000n + BigInt(names.includes(name) ? names.indexOf(name) : names.push(name) - 1));
  for (const name of [...Object.keys(graph), ...Object.values(graph).flat()]) idOf(name);
  const account = (name) => ({
    ...{ id: idOf(name), acct: name, display_name: suspended.includes(name) ? '' : name.toUpperCase() },
    ...{ url: `https://social.test/@${name}`, bot: false, followers_count: 0 },
    following_count: counts[name] ?? graph[name]?.length ?? 0,
    ...(version >= 4.3 && { hide_collections: hidden.includes(name) || null }),
    ...(suspended.includes(name) && { suspended: true }),
  });
  return (url) => {
    const isLookup = url.pathname === '/api/v1/accounts/lookup';
    const name = isLookup
      ? url.searchParams.get('acct')
      : names.find((one) => url.pathname === `/api/v1/accounts/${idOf(one)}/following`);
    if (!graph[name]) return [404, { error: 'Record not found' }];
    if (isLookup) return [200, account(name)];
    const isShown = (friend) => !name.includes('@') || !friend.includes('@');
    const list = hidden.includes(name) || suspended.includes(name) ? [] : graph[name].filter(isShown);
    // The newest follow comes first, and has the highest id.
    const from = list.length + 1 - Number(url.searchParams.get('max_id') ?? list.length + 1);
    const page = list.slice(from, from + PAGE);
    const linkTo = (query, relation) => `<${url.origin}${url.pathname}?limit=80&${query}>; rel="${relation}"`;
    // A full page has a next one, though that may be empty.
    const next = page.length === PAGE && linkTo(`max_id=${list.length + 1 - from - PAGE}`, 'next');
    const links = [next, linkTo(`since_id=${list.length - from}`, 'prev')].filter(Boolean);
    return [200, page.map(account), page.length > 0 && { Link: links.join(', ') }];
  };
}

/**
 * `handles` overrides the handles. A name that starts with `lapsed` has lost its handle, and one that starts with
 * `deactivated` is taken out of each page after the cursor has been made.
 */
export function bluesky(graph, { hidden = [], handles = {} } = {}) {
  const profile = (name) => ({
    did: `did:plc:${name}`,
    handle: handles[name] ?? (name.startsWith('lapsed') ? 'handle.invalid' : `${name}.bsky.test`),
    displayName: name.toUpperCase(),
    labels: hidden.includes(name) ? [{ src: `did:plc:${name}`, val: '!no-unauthenticated' }] : [],
  });
  return ({ pathname, searchParams }) => {
    const actor = searchParams.get('actor');
    const name = Object.keys(graph).find((one) => [profile(one).did, profile(one).handle].includes(actor));
    if (!name) return [400, { error: 'InvalidRequest', message: `Actor not found: ${actor}` }];
    if (pathname === '/xrpc/app.bsky.actor.getProfile') return [200, profile(name)];
    if (pathname !== '/xrpc/app.bsky.graph.getFollows') return [501, { error: 'MethodNotImplemented' }];
    const from = Number(searchParams.get('cursor') ?? 0);
    const page = graph[name].slice(from, from + PAGE);
    const follows = page.filter((friend) => !friend.startsWith('deactivated')).map(profile);
    return [200, { subject: profile(name), follows, cursor: page.length === PAGE ? `${from + PAGE}` : undefined }];
  };
}
