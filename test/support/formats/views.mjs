/** Every row of `views`, which names the columns of each, sorted. `sql` runs a query; there is only one, since each costs a start of the store. */
export async function releasedViews(views, sql) {
  const selects = Object.entries(views).map(
    ([view, columns]) => `SELECT '${view}' AS source, formatRow('JSONEachRow', ${columns}) AS row FROM ${view}`,
  );
  const rows = await sql(`SELECT * FROM (${selects.join(' UNION ALL ')}) ORDER BY row`);
  const rowsOf = (view) => rows.filter(({ source }) => source === view).map(({ row }) => JSON.parse(row));
  return Object.fromEntries(Object.keys(views).map((view) => [view, rowsOf(view)]));
}

/** Searches whose results are saved with the views. */
export const SEARCHES = [['light'], ['青石'], ['--files', 'chapter'], ['harbour', 's02e05'], ['ёлка']];

export const FRIEND_SITE = {
  url: 'http://127.0.0.1:8300/{user}/friends',
  root: 'Otter',
  page: '#profile',
  friend: '#friends a',
  next: 'a[rel=next]',
  delay: 0,
};

/** Both formats gave 0 for a size or file count that was not known. */
export function withUnknowns(views) {
  const correct = (row) => (row.file_count === 0 ? { ...row, file_count: null, size: row.size || null } : row);
  return { ...views, torrents: views.torrents.map(correct), torrent_metadata: views.torrent_metadata.map(correct) };
}
