// Which rows are shown. A site has one shown crawl for each root, with that root's levels and paths. What the crawls say
// of the site itself is merged: a user's status and friends come from the one that last read their list. The views and
// the look-ups, which go under the views to use the keys, are both made of these parts. Where another root has read
// lists since, the shown crawl is a revision of the root's own: see `revisions.ts`.

const BEST_FIRST = 'whole_at DESC, lists_read DESC, last_time DESC, crawl';

/**
 * For each root, the latest whole crawl or, where none is whole, the one that has come furthest. A crawl whose root is
 * not known is shown only if it is the first of the whole site by that rule.
 */
export const SHOWN_CRAWLS = `SELECT site, crawl, root, case_sensitive, first_time, last_time, whole_at, lists_read FROM (
    SELECT *,
      row_number() OVER (PARTITION BY site, root ORDER BY ${BEST_FIRST}) AS place_for_root,
      row_number() OVER (PARTITION BY site ORDER BY ${BEST_FIRST}) AS place_on_site
    FROM _readings FINAL
  ) WHERE if(root = '', place_on_site, place_for_root) = 1`;

export const IN_SHOWN_CRAWL = '(site, crawl) IN (SELECT site, crawl FROM _shown_crawls)';
/** An empty `site` parameter means every site. */
export const ON_SITE = `({site:String} = '' OR site = {site:String})`;

/** The changes that a removed crawl told are kept under this name. */
export const REMOVED_CRAWL = '(removed)';

export const IN_WHOLE_CRAWL =
  '(site, crawl) IN (SELECT site, crawl FROM _readings WHERE toUnixTimestamp64Micro(whole_at) > 0)';
const crawlsOfSites = (count: string): string => `(site, crawl) IN (
  SELECT site, arrayJoin(groupArray(crawl)) FROM _shown_crawls GROUP BY site HAVING count() ${count})`;
/** Most sites have one root, and their rows need no merging. */
const [IN_ONLY_CRAWL, IN_ONE_OF_SEVERAL] = [crawlsOfSites('= 1'), crawlsOfSites('> 1')];

/** An unfinished crawl replaces no list of a whole one, since it may yet prove to have been logged out. */
const LAST_READ = `(u.status != 'queued', ${IN_WHOLE_CRAWL}, u.time, u.crawl)`;
/** Ties go to the same root for everyone, so the users on a path all have that root, and its spelling of their names. */
const NEAREST = '(u.level, u.path[1], u.crawl)';
const ofSeveral = (condition: string): string =>
  `FROM _users AS u FINAL WHERE ${IN_ONE_OF_SEVERAL} AND ${condition} GROUP BY site, key`;

/** A row for each user. `condition` may name `site` and `key`. */
export function knownUsers(condition = '1'): string {
  return `(SELECT site, key, case_sensitive, name, level, path, status, fields, url
    FROM _users FINAL WHERE ${IN_ONLY_CRAWL} AND ${condition}
    UNION ALL
    SELECT site, key, max(u.case_sensitive), argMin(u.name, ${NEAREST}), min(u.level), argMin(u.path, ${NEAREST}),
      argMax(u.status, ${LAST_READ}), mapUpdate(argMax(u.fields, ${LAST_READ}), argMax(u.fields, (u.time, u.crawl))),
      argMax(u.url, (u.url != '', u.time, u.crawl))
    ${ofSeveral(condition)})`;
}

/**
 * The condition on rows of `_friendships`, for the sites that `onSite` picks. A query of a few lists names their users'
 * `key` in `listers`, which spares the merging of everyone else.
 */
export function isKnownFriendship(onSite = 'site = {site:String}', listers = '1'): string {
  const outdated = `SELECT site, key, arrayJoin(arrayExcept(groupArray(u.crawl), [argMax(u.crawl, ${LAST_READ})]))
    ${ofSeveral(`${onSite} AND ${listers}`)}`;
  return `${onSite} AND ${IN_SHOWN_CRAWL} AND (site, user_key, crawl) NOT IN (${outdated})`;
}

/** Two crawls may spell a name differently. These are the names that `users` has for such users. */
const spellings = (end: string): string =>
  `(SELECT site, key AS ${end}_key, argMin(u.name, ${NEAREST}) AS ${end}_name ${ofSeveral('1')} HAVING min(u.name) != max(u.name))`;

export const GRAPH_VIEWS = {
  _shown_crawls: SHOWN_CRAWLS,

  users: `SELECT site, name, level, path, status, fields, url, path[1] AS root FROM ${knownUsers()}`,

  user_levels: `SELECT site, path[1] AS root, if(user_name = '', own.name, user_name) AS name, level, path
    FROM (SELECT site, key AS user_key, name, level, path FROM _users FINAL WHERE ${IN_SHOWN_CRAWL}) AS own
    LEFT JOIN ${spellings('user')} AS respelt USING (site, user_key)`,

  friendships: `SELECT site, user, friend, position FROM _friendships FINAL WHERE ${IN_ONLY_CRAWL}
    UNION ALL
    SELECT site, if(user_name = '', user, user_name), if(friend_name = '', friend, friend_name), position FROM (
      SELECT site, friend_key, user, user_name, friend, position
      FROM (SELECT * FROM _friendships FINAL WHERE ${IN_ONE_OF_SEVERAL} AND ${isKnownFriendship('1')}) AS listed
      LEFT JOIN ${spellings('user')} AS listers USING (site, user_key)
    ) AS named LEFT JOIN ${spellings('friend')} AS friends USING (site, friend_key)`,

  // Each crawl repeats the changes that no whole one has told yet. They show when the lists do.
  friendship_changes: `SELECT site, user, friend, change, time, user_handle, friend_handle FROM _friendship_changes
    WHERE crawl = '${REMOVED_CRAWL}' OR ${IN_WHOLE_CRAWL} OR (site, crawl) IN (
      SELECT site, arrayJoin(groupArray(crawl)) FROM _shown_crawls GROUP BY site HAVING toUnixTimestamp64Micro(max(whole_at)) = 0)
    LIMIT 1 BY site, user_key, friend_key, time, change`,
};
