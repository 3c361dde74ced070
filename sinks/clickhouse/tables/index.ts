import { RejectedError } from '../../../base/errors.js';
import type { Friendship, TokenizedTorrent, User, WeirEvent } from '../../../events/index.js';
import { storeTorrents } from '../../../store/torrents/write.js';
import { storeActivity } from './activity.js';
import type { Destination } from './destination.js';
import { storeFriends } from './friends.js';
import { storeMessages } from './messages.js';
import { storeSightings } from './sightings.js';
import { storeSwarms } from './swarms.js';
import { storeTraffic } from './traffic.js';

type Write<Event> = (to: Destination, events: readonly Event[]) => Promise<void>;

const writeTorrents: Write<TokenizedTorrent> = ({ connection, written }, torrents) => {
  if (torrents.some(({ search }) => !search)) throw new RejectedError('a torrent must pass "tokenize" first');
  return storeTorrents(connection, torrents, written);
};

const writeFriends: Write<User | Friendship> = ({ connection }, events) =>
  storeFriends(
    connection,
    events.filter((event) => event.type === 'user'),
    events.filter((event) => event.type === 'friendship'),
  );

/** What writes each of Weir's own types of event. Types that share a function are written in one call. */
export const WRITERS = new Map(
  Object.entries({
    sighting: storeSightings,
    torrent: writeTorrents,
    swarm: storeSwarms,
    activity: storeActivity,
    traffic: storeTraffic,
    message: storeMessages,
    user: writeFriends,
    friendship: writeFriends,
  }),
) as Map<string, Write<WeirEvent>>;
