import { from, lastValueFrom, toArray } from 'rxjs';
import { PacketIds } from '../../events/packet-ids.js';
import { tokenize } from '../../operators/tokenize.js';
import { originsOf } from '../../sinks/clickhouse/tables/destination.js';
import { WRITERS } from '../../sinks/clickhouse/tables/index.js';
import { openStore } from '../../store/open.js';
import { writerId } from '../../store/sightings/origins.js';
import { Settler } from '../../store/sightings/settle.js';
import { atEnd, scratch } from './scratch.js';

/** What the writers of tables take, as a sink of the pipeline `test` gives it. */
export async function destination(connection, more = {}) {
  const originOf = originsOf(await writerId(connection, 'test'), 'test');
  return { connection, keepAddresses: false, written: Date.now(), originOf, ids: new PacketIds(1e5), ...more };
}

/** Stores a batch of events, and settles their totals. */
export async function addEvents(connection, given) {
  const torrents = await lastValueFrom(
    from(given.filter(({ type }) => type === 'torrent')).pipe(tokenize(), toArray()),
  );
  const events = [...torrents, ...given.filter(({ type }) => type !== 'torrent')];
  const settler = new Settler(connection);
  for (const write of new Set(WRITERS.values())) {
    const group = events.filter(({ type }) => WRITERS.get(type) === write);
    if (group.length > 0)
      await settler.track(async (written) => write(await destination(connection, { written }), group));
  }
  await settler.finish();
}

/** An embedded store that this process holds. Commands reach it with `--data`. `add` stores a batch of events. */
export async function testStore() {
  const data = scratch();
  const connection = await openStore({ data });
  atEnd(() => connection.close());
  return { data, connection, add: (events) => addEvents(connection, events) };
}
