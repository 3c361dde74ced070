import { from, lastValueFrom, toArray } from 'rxjs';
import { tokenize } from '../../operators/tokenize.js';
import { openStore } from '../../store/open.js';
import { storeFriends } from '../../events/tables/friends.js';
import { storeSightings } from '../../events/tables/sightings.js';
import { storeSwarms } from '../../events/tables/swarms.js';
import { storeTorrents } from '../../events/tables/torrents.js';
import { storeTraffic } from '../../events/tables/traffic.js';
import { recount } from '../../store/totals.js';
import { atEnd, scratch } from './scratch.js';

/** An embedded store that this process holds. Commands reach it with `--data`. `add` stores a batch of events. */
export async function testStore() {
  const data = scratch();
  const connection = await openStore({ data });
  atEnd(() => connection.close());
  async function add(events) {
    const ofType = (wanted) => events.filter(({ type }) => type === wanted);
    await storeTorrents(connection, await lastValueFrom(from(ofType('torrent')).pipe(tokenize(), toArray())));
    await storeSightings(connection, ofType('sighting'), false);
    await storeSwarms(connection, ofType('swarm'));
    await storeTraffic(connection, ofType('traffic'));
    await storeFriends(connection, ofType('user'), ofType('friendship'));
    await recount(connection);
  }
  return { data, connection, add };
}
