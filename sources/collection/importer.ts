import { basename } from 'node:path';
import { increasingTime } from '../../base/clock.js';
import { causeOf } from '../../base/errors.js';
import type { DateOrder } from '../../base/time.js';
import type { Outlet } from '../../engine/source.js';
import type { Stage } from '../../engine/stage.js';
import type { Columns } from '../../protocols/dumps/columns.js';
import { openByContent, type Dump } from '../../protocols/dumps/open.js';
import { AmbiguityError, RowReader } from '../../protocols/dumps/row-reader.js';
import { FormatError } from '../../protocols/format-error.js';
import { InputFile } from '../../protocols/input/input-file.js';
import type { InputRecord } from '../../protocols/input/record.js';
import { eventsOf, type CollectedEvent } from './events.js';

interface ImportOptions {
  columns: Columns;
  table: string | undefined;
  dates: DateOrder | undefined;
  encoding: string | undefined;
}

/** When this many rows fail before any is read, the fault is with the file or the mapping. */
const TRIAL_ROWS = 100;

/** Turns one file after another into events. A bad row or file goes to the dead letters, and the rest go on. */
export class Importer {
  private readonly nextTime: () => number;
  private rows = 0;

  constructor(
    private readonly options: ImportOptions,
    private readonly outlet: Outlet<CollectedEvent>,
    private readonly stage: Stage,
  ) {
    this.nextTime = increasingTime(stage.run.clock);
  }

  async read(path: string, onProgress: (fraction: number) => void): Promise<void> {
    const file = await InputFile.at(path);
    const { name } = file;
    const { signal } = this.outlet;
    try {
      const opened = await openByContent(file, { ...this.options, signal });
      if ('records' in opened) {
        await this.readDump(name, opened, onProgress);
        file.checkEnd();
      } else await this.outlet.deliver([{ type: 'torrent', time: this.nextTime(), ...opened }]);
    } catch (error) {
      if (!signal.aborted) this.fail(path, `${name}: ${causeOf(error)}`);
    }
  }

  fail(input: string, reason: string): void {
    this.stage.in++;
    this.stage.fail(input, reason);
  }

  private async readDump(name: string, dump: Dump, onProgress: (fraction: number) => void): Promise<void> {
    const reader = new RowReader(this.options.columns, { dates: this.options.dates });
    reader.noteUnused(dump.unused);
    // The stage counts events, and a row with seeders gives two.
    this.stage.gauges.set('rows_read', () => this.rows);
    const unit = dump.hasLines ? 'line' : 'row';
    let [read, failed] = [0, 0];
    for await (const records of dump.records) {
      const events: CollectedEvent[] = [];
      try {
        for (const record of records) {
          try {
            events.push(...this.eventsIn(record, reader, basename(name)));
            read++;
            this.rows++;
          } catch (error) {
            if (error instanceof AmbiguityError)
              throw new FormatError(`stopped at ${unit} ${record.number}: ${error.message}`);
            this.fail(record.text, `${name}${dump.hasLines ? ':' : ', row '}${record.number}: ${causeOf(error)}`);
            if (read === 0 && ++failed === TRIAL_ROWS)
              throw new FormatError(`stopped: its first ${failed} rows failed`);
          }
          onProgress(dump.fractionAt(record.number));
        }
      } finally {
        await this.outlet.deliver(events);
      }
      this.outlet.signal.throwIfAborted();
    }
    if (read + failed === 0) throw new FormatError('it has no rows');
    for (const remark of reader.remarks()) this.stage.info(`${name}: ${remark}`);
  }

  private eventsIn({ values, problem }: InputRecord, reader: RowReader, file: string): CollectedEvent[] {
    if (!values) throw new FormatError(problem);
    if ('v' in values && 'time' in values && typeof values.type === 'string' && values.type !== 'torrent') {
      throw new FormatError(`this is a ${values.type} event, which "weir run jsonl" stores`);
    }
    return eventsOf(reader.read(values), this.nextTime, file);
  }
}
