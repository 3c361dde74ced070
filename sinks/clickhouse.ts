import { defineSink } from '../engine/component.js';
import { RejectedError } from '../base/errors.js';
import type { EventOfKind, EventType } from '../events/index.js';
import { byteSize, duration } from '../base/quantities.js';
import { keepAddresses } from '../engine/keep-addresses.js';
import { store } from '../services/store.js';
import { QueryError } from '../store/connection.js';
import { storeFriends } from '../events/tables/friends.js';
import { storeSightings } from '../events/tables/sightings.js';
import { storeSwarms } from '../events/tables/swarms.js';
import { storeTorrents } from '../events/tables/torrents.js';
import { storeTraffic } from '../events/tables/traffic.js';
import { Maintenance } from './clickhouse/maintenance.js';

/** ClickHouse's codes for a value that it can't read. Any other refusal is no fault of an event. */
const BAD_VALUE_CODES = new Set([6, 25, 26, 27, 38, 41, 53, 70, 72, 117, 131, 321, 407]);

export const clickhouse = defineSink({
  name: 'clickhouse',
  summary:
    'Writes events to the store, embedded or the server that --clickhouse names. Writing one twice changes nothing.',
  takes: ['sighting', 'tokenized-torrent', 'swarm', 'traffic', 'user', 'friendship'],
  options: {
    keep_addresses: keepAddresses,
    retention: duration
      .optional()
      .describe(
        "Drop a day's raw sightings this long after their last write, and keep the totals. Default or 0: never",
      ),
    max_size: byteSize.optional().describe('End the run when the store reaches this size. Default or 0: no limit'),
  },
  example: { retention: '30d', max_size: '50GB' },
  async open(options, stage) {
    const connection = await stage.run.use(store);
    const maintenance = new Maintenance(connection, options, stage);
    await maintenance.start();
    return {
      async write(events) {
        const ofType = <Type extends EventType>(type: Type): Extract<(typeof events)[number], EventOfKind<Type>>[] =>
          events.filter((event) => event.type === type) as Extract<(typeof events)[number], EventOfKind<Type>>[];
        const [sightings, torrents] = [ofType('sighting'), ofType('torrent')];
        if (torrents.some(({ search }) => !search)) throw new RejectedError('a torrent must pass "tokenize" first');
        const admitted = maintenance.admit(sightings);
        try {
          await storeSightings(connection, admitted, options.keep_addresses);
          await storeTorrents(connection, torrents);
          await storeSwarms(connection, ofType('swarm'));
          await storeTraffic(connection, ofType('traffic'));
          await storeFriends(connection, ofType('user'), ofType('friendship'));
        } catch (error) {
          throw error instanceof QueryError && BAD_VALUE_CODES.has(error.code ?? 0)
            ? new RejectedError(error.message)
            : error;
        }
        await maintenance.noteWritten(admitted);
        return { reason: 'day closed by retention', count: sightings.length - admitted.length };
      },
      close: () => maintenance.finish(),
    };
  },
});
