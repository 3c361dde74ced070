// Sightings and messages come by the million, so they wait for their batch as blocks and not as events.
import type { Pack, Packer } from '../../engine/pack.js';
import type { DhtMessage, Sighting, WeirEvent } from '../../events/index.js';
import type { Connection } from '../../store/connection/connection.js';
import { Block } from '../../store/schema/insert.js';
import { messages, sightings } from '../../store/schema/sighting-tables.js';
import { purgedAmong } from '../../store/torrents/purged.js';
import type { PacketContext } from './tables/destination.js';
import { isPlainMessage, messageBlock } from './tables/messages.js';
import { isPlainSighting, sightingBlock } from './tables/sightings.js';

/** A pipeline's own fields may be of any size, so events with such are left as they are. */
export function packetPacker(context: PacketContext): Packer<Block[]> {
  return <Event extends WeirEvent>(events: readonly Event[]) => {
    const [seen, heard, left]: [Sighting[], DhtMessage[], Event[]] = [[], [], []];
    for (const event of events) {
      if (event.type === 'sighting' && isPlainSighting(event)) seen.push(event);
      else if (event.type === 'message' && isPlainMessage(event)) heard.push(event);
      else left.push(event);
    }
    const content = [
      ...(seen.length > 0 ? [sightingBlock(context, seen)] : []),
      ...(heard.length > 0 ? [messageBlock(context, heard)] : []),
    ];
    return { content, left };
  };
}

export const blocksIn = (packs: readonly Pack[]): Block[] => packs.flatMap(({ content }) => content as Block[]);
export const rowsIn = (blocks: readonly Block[]): number => blocks.reduce((sum, { rows }) => sum + rows, 0);

export async function blocksWithoutPurged(connection: Connection, blocks: readonly Block[]): Promise<readonly Block[]> {
  const hashesIn = (block: Block): string[] => block.values(block.table === messages ? 'target' : 'infohash');
  const purged = await purgedAmong(connection, () => blocks.flatMap(hashesIn));
  if (purged.size === 0) return blocks;
  return blocks.map((block) => {
    const hashes = hashesIn(block);
    return block.filter((row) => !purged.has(hashes[row] as string));
  });
}

export function blocksOnOpenDays(
  blocks: readonly Block[],
  isClosed: (origin: string, time: number) => boolean,
): Block[] {
  return blocks.map((block) => {
    if (block.table !== sightings) return block;
    const [origins, times] = [block.values<string>('origin'), block.values<number>('time')];
    return block.filter((row) => !isClosed(origins[row] as string, times[row] as number));
  });
}

export async function insertBlocks(connection: Connection, blocks: readonly Block[], written: number): Promise<void> {
  for (const table of [sightings, messages]) {
    const own = blocks.filter((block) => block.table === table);
    await Block.insert(connection, own, { written });
  }
}
