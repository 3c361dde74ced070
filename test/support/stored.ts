import { from, lastValueFrom, toArray } from 'rxjs';
import { tokenize } from '../../operators/tokenize.js';
import { openStore } from '../../store/open.js';
import { storeFriends } from '../../sinks/clickhouse/tables/friends.js';
import { storeSightings } from '../../sinks/clickhouse/tables/sightings.js';
import { storeSwarms } from '../../sinks/clickhouse/tables/swarms.js';
import { storeTorrents } from '../../sinks/clickhouse/tables/torrents.js';
import { storeTraffic } from '../../sinks/clickhouse/tables/traffic.js';
import { recount } from '../../store/sightings/totals.js';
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
