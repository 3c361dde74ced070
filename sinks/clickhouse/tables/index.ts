import type { Friendship, Swarm, Torrent, User, WeirEvent } from '../../../events/index.js';
import { storeActivity } from './activity.js';
import { writeAndCorrectTorrents } from './corrections.js';
import type { Destination } from './destination.js';
import { storeFriends } from './friends.js';
import { storeMessages } from './messages.js';
import { storeSightings } from './sightings.js';
import { storeSwarms } from './swarms.js';
import { storeTraffic } from './traffic.js';

type Write<Event> = (to: Destination, events: readonly Event[]) => Promise<void>;

const writeFriends: Write<User | Friendship> = ({ connection }, events) =>
  storeFriends(
    connection,
    events.filter((event) => event.type === 'user'),
    events.filter((event) => event.type === 'friendship'),
  );

const writeCatalogue: Write<Torrent | Swarm> = async (to, events) => {
  const swarms = events.filter((event) => event.type === 'swarm');
  await storeSwarms(to, swarms);
  await writeAndCorrectTorrents(
    to,
    events.filter((event) => event.type === 'torrent'),
    swarms,
  );
};

/** What writes each of Weir's own types of event. Types that share a function are written in one call. */
export const WRITERS = new Map(
  Object.entries({
    sighting: storeSightings,
    torrent: writeCatalogue,
    swarm: writeCatalogue,
    activity: storeActivity,
    traffic: storeTraffic,
    message: storeMessages,
    user: writeFriends,
    friendship: writeFriends,
  }),
) as Map<string, Write<WeirEvent>>;
