// A site's crawls are merged by their users' keys, so all must make those in one way. A crawl that makes them in
// another is copied under the right keys, and removed. Each step is safe to repeat.

import { selectRows, type Connection } from '../connection/connection.js';
import { storeProgress, type CrawlProgress } from './crawls.js';
import { deleteCrawl, shownCrawls } from './readings.js';

/** How a crawl's names become keys. */
type KeyRule = 'exact' | 'any case' | 'did';

const OF_CRAWL = 'site = {site:String} AND crawl = {crawl:String}';
const isDid = (text: string): string => `startsWith(${text}, 'did:')`;
const DID_OR_NAME = `if(${isDid("fields['did']")}, fields['did'], name)`;

/** Has a site's earlier crawls follow its latest. */
export async function unifyKeys(connection: Connection, site: string): Promise<void> {
  const [latest, ...earlier] = await shownCrawls(connection, site);
  if (!latest) return;
  const rule = !latest.caseSensitive ? 'any case' : latest.root.startsWith('did:') ? 'did' : 'exact';
  // Ignoring case can merge two users, so a run that was only tried must not bring it about.
  if (rule === 'any case' && latest.wholeAt === 0) return;
  for (const crawl of earlier) if (crawl.caseSensitive !== latest.caseSensitive) await rekey(connection, crawl, rule);
}

export async function rekey(connection: Connection, old: CrawlProgress, rule: KeyRule): Promise<void> {
  const params = { site: old.site, crawl: old.crawl, copy: `${old.crawl} by ${rule}` };
  const run = (sql: string): Promise<void> => connection.execute({ sql, params });
  const caseSensitive = rule !== 'any case';
  const keyOf = (name: string): string => (caseSensitive ? name : `lowerUTF8(${name})`);
  const id = rule === 'did' ? DID_OR_NAME : 'name';
  /** For a join on `END_key`. */
  const ids = (end: string): string =>
    `(SELECT key AS ${end}_key, ${id} AS ${end}_id FROM _users FINAL WHERE ${OF_CRAWL}) AS ${end}s USING ${end}_key`;
  const withIds = (rows: string): string =>
    `(SELECT *, if(friend_id = '', friend, friend_id) AS new_friend, if(user_id = '', user, user_id) AS new_user
      FROM (SELECT * FROM (${rows}) AS pairs LEFT JOIN ${ids('user')}) AS named LEFT JOIN ${ids('friend')})`;

  if (rule === 'did') {
    // Whoever has left the graph has no DID that is known, and keeps the handle.
    const byHandle = `site = {site:String} AND user_handle = '' AND friend_handle = '' AND NOT (${isDid('user')} AND ${isDid('friend')})`;
    const handle = (name: string): string => `if(${isDid(name)}, '', ${name})`;
    await run(`INSERT INTO _friendship_changes (site, crawl, time, change, user_key, user, friend_key, friend, user_handle, friend_handle)
      SELECT site, crawl, time, change, new_user, new_user, new_friend, new_friend, ${handle('user')}, ${handle('friend')}
      FROM ${withIds(`SELECT * FROM _friendship_changes WHERE ${byHandle}`)}`);
    await run(`ALTER TABLE _friendship_changes DELETE WHERE ${byHandle} SETTINGS mutations_sync = 1`);
  }
  await run(`INSERT INTO _friendships (site, crawl, reading, time, user_key, user, friend_key, friend, position)
    SELECT site, {copy:String}, {copy:String}, time, ${keyOf('new_user')}, new_user, ${keyOf('new_friend')}, new_friend, position
    FROM ${withIds(`SELECT * FROM _friendships FINAL WHERE ${OF_CRAWL}`)}`);
  // One user may have been stored under two names. The row nearer to the root stays.
  await run(`INSERT INTO _users (site, crawl, reading, time, key, case_sensitive, name, level, path, status, url, fields)
    SELECT site, {copy:String}, {copy:String}, time, ${keyOf('id')} AS new_key, ${caseSensitive}, id, level, ids, status,
      if(id = name, url, replaceOne(url, '/profile/' || name, '/profile/' || id)),
      if(id = name, fields, mapUpdate(fields, map('handle', name)))
    FROM (SELECT *, ${id} AS id FROM _users FINAL WHERE ${OF_CRAWL}) AS own LEFT JOIN (
      SELECT key, arraySort((_, at) -> at, groupArray(if(step_id = '', step, step_id)), groupArray(place)) AS ids
      FROM (SELECT key, step, place FROM _users FINAL ARRAY JOIN path AS step, arrayEnumerate(path) AS place WHERE ${OF_CRAWL}) AS steps
      LEFT JOIN (SELECT name AS step, ${id} AS step_id FROM _users FINAL WHERE ${OF_CRAWL}) AS known USING step GROUP BY key
    ) AS paths USING key ORDER BY level, status = 'queued', key LIMIT 1 BY new_key`);

  const [{ root = '' } = {}] = await selectRows<{ root?: string }>(connection, {
    sql: 'SELECT key AS root FROM _users WHERE site = {site:String} AND crawl = {copy:String} AND level = 0 ORDER BY key LIMIT 1',
    params,
  });
  await storeProgress(connection, [{ ...old, crawl: params.copy, root, caseSensitive }]);
  await deleteCrawl(connection, old);
}
