import type { Writer } from '../../engine/sink.js';
import { timeOf, type WeirEvent } from '../../events/index.js';
import type { Destination } from './destination.js';
import type { FileNames, Rotation } from './names.js';
import type { LineOf } from './one-output.js';

/** A file is full once the next piece doesn't fit, so it reaches about this near to `rotate_size`. */
const PIECES_PER_FILE = 16;

/** Sorts a batch into its periods, by the events' own time. */
export function toFiles(
  { rotate_every, rotate_size }: Rotation,
  names: FileNames,
  destination: Destination,
  lineOf: LineOf,
): Writer<WeirEvent> {
  const longestPiece = (rotate_size || Infinity) / PIECES_PER_FILE;
  return {
    async write(events) {
      const periods = new Map<number, string[]>();
      for (const event of events) {
        const period = rotate_every ? names.periodOf(timeOf(event)) : 0;
        const pieces = periods.get(period) ?? [];
        const line = lineOf(event);
        const fits = pieces.length > 0 && (pieces.at(-1)?.length ?? 0) + line.length <= longestPiece;
        pieces.push(fits ? pieces.pop() + line : line);
        periods.set(period, pieces);
      }
      for (const [period, pieces] of periods) {
        await destination.append(names.seriesOf(period), pieces, rotate_every ? period + rotate_every : Infinity);
      }
    },
    close: () => destination.close?.(),
  };
}
