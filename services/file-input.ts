import { increasingTime } from '../base/clock.js';
import { causeOf } from '../base/errors.js';
import { readAhead } from '../base/read-ahead.js';
import { jobsAhead } from '../base/threads.js';
import { MissingFields } from '../engine/missing-fields.js';
import type { Outlet } from '../engine/source.js';
import type { Stage } from '../engine/stage.js';
import type { Passed } from '../engine/pure.js';
import type { Row, WeirEvent } from '../events/index.js';
import { rowMaker, timeFields, type TimeOptions } from '../events/read-back.js';
import { InputFile } from '../protocols/input/input-file.js';
import type { InputRecord } from '../protocols/input/record.js';
import type { LinePiece } from '../protocols/input/text-lines.js';

export const FILE_DELIVERY =
  'Keeps no position: a stopped run reads its files from the start. A bad row goes to the dead letters.';
export const FILE_PATHS = 'Files or globs, plain, gzip or zstd, or - for standard input';

/** What a source of files adds to the common work, for one file. */
export interface FileReading<Event> {
  /** A source that is pure leaves its lines unread, and has `recordsIn`. */
  records: AsyncIterable<InputRecord[] | LinePiece>;
  recordsIn?(piece: LinePiece): InputRecord[];
  /** Throws for a bad record. Undefined for one that it has counted as dropped. */
  eventOf(values: Record<string, unknown>): Event | undefined;
  /** What to say of the file at its end. */
  remarks?(): string[];
}

/** Its rows that have no time of their own get one microsecond each, from `time` on. */
export interface DatedPiece extends LinePiece {
  time: number;
}

type RowOf = (fields: Record<string, unknown>) => Row;

export function timesOf({ time }: DatedPiece): () => number {
  return () => time++;
}

/** For a source's pure work, which knows no dead letters. */
export function valuesOf({ values, problem }: InputRecord): Record<string, unknown> {
  if (!values) throw new Error(problem);
  return values;
}

/** Delivers one file after another. A bad record or file goes to the dead letters, and the rest go on. */
export async function deliverFiles<Event extends WeirEvent>(
  options: TimeOptions & { paths: readonly string[] },
  outlet: Outlet<Event>,
  stage: Stage,
  open: (file: InputFile, rowOf: RowOf, now: () => number) => FileReading<Event>,
): Promise<void> {
  const files: InputFile[] = [];
  for (const path of options.paths) files.push(await InputFile.at(path));
  const progress = { done: 0, total: files.reduce((sum, { size = 0 }) => sum + size, 0) };
  if (files.every(({ size }) => size !== undefined)) stage.progress = progress;
  const [makeRow, clockTime] = [rowMaker(options), increasingTime(stage.run.clock)];
  let nextTime: () => number = clockTime;
  const now = (): number => nextTime();
  const missing = new MissingFields(timeFields(options), (message) => stage.warn(`time: ${message}`));
  // A pipe's events must stay at hand, since they become dead letters if the sink gives up.
  const stretch = stage.progress && stage.stretch;
  const ahead = stretch ? jobsAhead : () => 0;
  const begin = (part: InputRecord[] | LinePiece): Part => {
    if (Array.isArray(part)) return { records: part };
    const piece = { ...part, time: clockTime(part.count) };
    return { piece, passing: missing.isLooking ? undefined : stretch?.pass(piece) };
  };
  for (const file of files) {
    const before = progress.done;
    try {
      const reading = open(file, (fields) => makeRow(fields, now), now);
      for await (const { records, piece, passing } of readAhead(reading.records, begin, ahead)) {
        const passed = await passing;
        progress.done = before + file.bytesRead;
        if (passed && stretch?.isOpen) await outlet.deliverPassed(passed);
        else {
          nextTime = piece ? timesOf(piece) : clockTime;
          const events = eventsIn((piece ? reading.recordsIn?.(piece) : records) ?? [], reading, file, stage);
          for (const event of events) missing.see(event);
          await outlet.deliver(events);
        }
        outlet.signal.throwIfAborted();
      }
      for (const remark of reading.remarks?.() ?? []) stage.info(`${file.name}: ${remark}`);
      file.checkEnd();
    } catch (error) {
      if (outlet.signal.aborted) return;
      stage.in++;
      stage.fail(file.path, `${file.name}: ${causeOf(error)}`);
    }
    progress.done = before + (file.size ?? 0);
  }
  missing.end();
}

interface Part {
  records?: InputRecord[];
  piece?: DatedPiece;
  passing?: Promise<Passed | undefined> | undefined;
}

function eventsIn<Event>(records: InputRecord[], reading: FileReading<Event>, file: InputFile, stage: Stage): Event[] {
  const events: Event[] = [];
  for (const record of records) {
    try {
      const event = reading.eventOf(valuesOf(record));
      if (event) events.push(event);
    } catch (error) {
      stage.fail(record.text, `${file.name}:${record.number}: ${causeOf(error)}`);
    }
  }
  stage.in += records.length - events.length;
  return events;
}
