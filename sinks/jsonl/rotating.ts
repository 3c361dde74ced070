import { mapOrReject } from '../../engine/rejected-events.js';
import type { Writer } from '../../engine/sink.js';
import { timeOf, type WeirEvent } from '../../events/index.js';
import type { Destination } from './destination.js';
import type { NameParts } from './name-parts.js';
import type { FileNames, Rotation } from './names.js';
import type { TextOf } from './one-output.js';

/** A file is full once the next piece doesn't fit, so it reaches about this near to `rotate_size`. */
const PIECES_PER_FILE = 16;

/** Sorts a batch into its series, by the events' own time and by what they put into the path. */
export function toFiles(
  { rotate_every, rotate_size }: Rotation,
  names: FileNames,
  parts: NameParts,
  destination: Destination,
  textOf: TextOf,
): Writer<WeirEvent> {
  return {
    async write(events) {
      const groups = new Map<string, { period: number; values: string; own: WeirEvent[] }>();
      const placed = mapOrReject(events, (event) => ({
        event,
        period: rotate_every ? names.periodOf(timeOf(event)) : 0,
        values: parts.of(event),
      }));
      for (const { event, period, values } of placed) {
        const key = `${period} ${values}`;
        if (!groups.get(key)?.own.push(event)) groups.set(key, { period, values, own: [event] });
      }
      // All text comes first, so that an event which is refused leaves nothing of its batch written.
      const texts = [...groups.values()].map(({ own, ...series }) => ({
        ...series,
        pieces: piecesOf(own, textOf, rotate_size),
      }));
      for (const { period, values, pieces } of texts) {
        await destination.append(
          names.seriesOf(period, values),
          pieces,
          rotate_every ? period + rotate_every : Infinity,
        );
      }
    },
    close: () => destination.close?.(),
  };
}

function piecesOf(events: readonly WeirEvent[], textOf: TextOf, fileBytes: number | undefined): string[] {
  if (!fileBytes) return [textOf(events)];
  const pieces: string[] = [];
  for (const event of events) {
    const line = textOf([event]);
    const fits = pieces.length > 0 && (pieces.at(-1)?.length ?? 0) + line.length <= fileBytes / PIECES_PER_FILE;
    pieces.push(fits ? pieces.pop() + line : line);
  }
  return pieces;
}
