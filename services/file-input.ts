import { increasingTime } from '../base/clock.js';
import { causeOf } from '../base/errors.js';
import { MissingFields } from '../engine/missing-fields.js';
import type { Outlet } from '../engine/source.js';
import type { Stage } from '../engine/stage.js';
import type { Row, WeirEvent } from '../events/index.js';
import { rowMaker, timeFields, type TimeOptions } from '../events/read-back.js';
import { InputFile } from '../protocols/input/input-file.js';
import type { InputRecord, Records } from '../protocols/input/record.js';

export const FILE_DELIVERY =
  'Keeps no position: a stopped run reads its files from the start. A bad row goes to the dead letters.';
export const FILE_PATHS = 'Files or globs, plain, gzip or zstd, or - for standard input';

/** What a source of files adds to the common work, for one file. */
export interface FileReading<Event> {
  records: Records;
  /** Throws for a bad record. Undefined for one that it has counted as dropped. */
  eventOf(values: Record<string, unknown>): Event | undefined;
  /** What to say of the file at its end. */
  remarks?(): string[];
}

type RowOf = (fields: Record<string, unknown>) => Row;

/** Delivers one file after another. A bad record or file goes to the dead letters, and the rest go on. */
export async function deliverFiles<Event extends WeirEvent>(
  options: TimeOptions & { paths: readonly string[] },
  outlet: Outlet<Event>,
  stage: Stage,
  open: (file: InputFile, rowOf: RowOf) => FileReading<Event>,
): Promise<void> {
  const files: InputFile[] = [];
  for (const path of options.paths) files.push(await InputFile.at(path));
  const progress = { done: 0, total: files.reduce((sum, { size = 0 }) => sum + size, 0) };
  if (files.every(({ size }) => size !== undefined)) stage.progress = progress;
  const [makeRow, now] = [rowMaker(options), increasingTime(stage.run.clock)];
  const missing = new MissingFields(timeFields(options), (message) => stage.warn(`time: ${message}`));
  for (const file of files) {
    const before = progress.done;
    try {
      const reading = open(file, (fields) => makeRow(fields, now));
      for await (const records of reading.records) {
        const events = eventsIn(records, reading, file, stage);
        for (const event of events) missing.see(event);
        progress.done = before + file.bytesRead;
        await outlet.deliver(events);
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

function eventsIn<Event>(records: InputRecord[], reading: FileReading<Event>, file: InputFile, stage: Stage): Event[] {
  const events: Event[] = [];
  for (const record of records) {
    try {
      if (!record.values) throw new Error(record.problem);
      const event = reading.eventOf(record.values);
      if (event) events.push(event);
    } catch (error) {
      stage.fail(record.text, `${file.name}:${record.number}: ${causeOf(error)}`);
    }
  }
  stage.in += records.length - events.length;
  return events;
}
