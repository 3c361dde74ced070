import type { Swarm } from '../../../events/index.js';
import { insertColumns } from '../../../store/schema/insert.js';
import { swarms } from '../../../store/schema/torrent-tables.js';
import type { Destination } from './destination.js';

export function storeSwarms({ connection, written }: Destination, events: readonly Swarm[]): Promise<void> {
  return insertColumns(connection, swarms, events, {
    infohash: ({ infohash }) => infohash,
    time: ({ time }) => time,
    seeders: ({ seeders }) => seeders,
    leechers: ({ leechers }) => leechers,
    written: () => written,
  });
}
