import type { Report } from '../reports/catalogue.js';

/** What the store holds. It reads every torrent, so it is a report, whose answer all visitors share. */
export const HOLDINGS: Report = {
  name: 'holdings',
  title: 'Torrents by content',
  description: '',
  method: '',
  chart: undefined,
  query: `SELECT content, count() AS torrents, sum(toFloat64(ifNull(size, 0))) AS bytes FROM torrents
          GROUP BY content ORDER BY torrents DESC, content`,
};
