import type { PacketIds } from '../../../events/packet-ids.js';
import type { Connection } from '../../../store/connection/connection.js';
import type { Cells } from '../../../store/schema/insert.js';
import { storedOrigin, type OriginKind } from '../../../store/sightings/origins.js';

export interface FromOrigin {
  origin?: string | undefined;
  origin_kind?: OriginKind | undefined;
}

/** Where one batch goes, and what its rows get besides their events' fields. */
export interface Destination extends PacketContext {
  connection: Connection;
  /** Milliseconds since 1970. */
  written: number;
}

/** What is known before the batch is written. */
export interface PacketContext {
  keepAddresses: boolean;
  /** As it is stored. */
  originOf: (event: FromOrigin) => string;
  /** For events without an origin, whose `id` may still be the whole hash that an earlier release wrote. */
  ids: PacketIds;
}

/** Events that name no origin are taken for an import by this pipeline. Those of a batch mostly share theirs. */
export function originsOf(writer: string, pipeline: string): Destination['originOf'] {
  let last = { origin: undefined, origin_kind: undefined } as FromOrigin;
  let stored = storedOrigin(writer, 'import', pipeline);
  return ({ origin, origin_kind }) => {
    if (origin === last.origin && origin_kind === last.origin_kind) return stored;
    last = { origin, origin_kind };
    const kind = origin_kind ?? (origin === undefined ? 'import' : 'crawl');
    return (stored = storedOrigin(writer, kind, origin ?? pipeline));
  };
}

/** The columns that sightings and messages have in common. */
export function packetCells({ keepAddresses, originOf, ids }: PacketContext): Cells<Parameters<PacketIds['idOf']>[0]> {
  return {
    time: ({ time }) => time,
    id: (packet) => (packet.origin === undefined ? ids.idOf(packet) : packet.id),
    client: ({ client }) => client,
    peer: ({ peer }) => peer,
    origin: originOf,
    ...(keepAddresses && { address: ({ address = '' }) => address, port: ({ port = 0 }) => port }),
  };
}
