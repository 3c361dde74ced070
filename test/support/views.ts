import { sql } from './weir.js';

const VIEWS = ['sightings', 'torrents', 'files', 'dht_traffic', 'dht_messages', 'dht_nodes'];

/** Every row and column of the DHT's views, in a fixed order, but the origin. One query, since each costs a start of the store. */
export async function viewsOf(data) {
  const selects = VIEWS.map(
    (view) =>
      `SELECT '${view}' AS name, row FROM (SELECT formatRow('JSONEachRow', *) AS row FROM (SELECT * EXCEPT origin FROM ${view}))`,
  );
  const rows = await sql(data, `SELECT * FROM (${selects.join(' UNION ALL ')}) ORDER BY row`);
  const rowsOf = (view) => rows.filter(({ name }) => name === view).map(({ row }) => JSON.parse(row));
  return Object.fromEntries(VIEWS.map((view) => [view, rowsOf(view)]));
}
