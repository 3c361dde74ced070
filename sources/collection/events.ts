import { z } from 'zod';
import { moment } from '../../base/time.js';
import { parse } from '../../engine/event-json.js';
import { activity, type Activity } from '../../events/activity.js';
import type { DhtMessage, Friendship, Sighting, Swarm, Torrent, Traffic, User } from '../../events/index.js';
import type { TorrentRow } from '../../protocols/dumps/row-reader.js';

export type CollectedEvent = Torrent | Swarm | Activity | Sighting | DhtMessage | Traffic | User | Friendship;

const { infohash, first_seen, announces, origins } = activity.schema.shape;
/** As `weir export torrents` writes it: an entry for each hash that the DHT knows the torrent by. */
const exported = z.object({
  activity: z.array(z.object({ infohash, first_seen, last_seen: moment, announces, origins })).max(2),
});

/** A row without a date gets the time that `now` gives. `file` names the counts of an export that doesn't say whose they are. */
export function eventsOf(row: TorrentRow, now: () => number, file: string): CollectedEvent[] {
  const { details, added = now(), swarm } = row;
  const events: CollectedEvent[] = [{ type: 'torrent', time: added, ...details }];
  if (swarm) {
    // Dated no later than it is known to be true, so that it never replaces a fresher count.
    const { scraped = row.added ?? 0, ...counts } = swarm;
    events.push({ type: 'swarm', time: scraped, infohash: details.infohash, ...counts });
  }
  if (!Array.isArray(row.activity)) return events;
  for (const { last_seen, ...seen } of parse(exported, { activity: row.activity.slice(0, 3) }).activity) {
    events.push({ type: 'activity', time: last_seen, ...seen, ...(!seen.origins && { origin: file }) });
  }
  return events;
}
