import { inspect } from 'node:util';
import { HIDDEN_ADDRESS } from '../../base/addresses.js';
import { RejectedError } from '../../base/errors.js';
import { isObject } from '../../base/json.js';
import { definitionOf, type EventType, type Row, type WeirEvent } from '../../events/index.js';
import {
  eventOfLetter,
  isEventJson,
  readBack,
  rowMaker,
  timeFields,
  type TimeOptions,
} from '../../events/read-back.js';
import { Columns, FIELDS, OF_OTHER_EVENTS } from '../../protocols/dumps/columns.js';
import { RowReader } from '../../protocols/dumps/row-reader.js';
import { readFiles } from '../../protocols/dumps/values.js';
import { parseObject } from '../../protocols/input/json-lines.js';

/** A bad value in one of these fails its row. Other columns are taken on a guess, so they may be passed over. */
const ESSENTIAL_COLUMNS = /^(infohash(v2)?|hash|magnet|name|title|(total)?size|length|sizebytes|files|added|time)$/i;

export type ReadingOptions = TimeOptions & { types: readonly EventType[] };

/** Reads the lines of one file: Weir's own form, dead letters, and other programs' torrent rows. */
export class EventReader {
  readonly rows: RowReader;
  private readonly rowOf: (fields: Record<string, unknown>) => Row;

  constructor(
    private readonly options: ReadingOptions,
    /** Dates a row that has no date. */
    private readonly now: () => number,
  ) {
    const { time, dates } = options;
    const makeRow = rowMaker(options);
    this.rowOf = (fields) => makeRow(fields, now);
    const mapping = time === 'time' ? {} : { added: timeFields(options)[0] ?? '' };
    const columns = new Columns(
      mapping,
      FIELDS.filter((field) => !OF_OTHER_EVENTS.includes(field)),
    );
    const tolerates = (column: string): boolean =>
      column !== time && !ESSENTIAL_COLUMNS.test(column.replace(/[-_ ]/g, ''));
    this.rows = new RowReader(columns, { dates, tolerates });
  }

  eventOf(json: Record<string, unknown>): WeirEvent {
    const event = this.ownEventOf(json);
    if (event) return event;
    if ('failed_at' in json && typeof json.input === 'string') {
      if (json.input.startsWith('{')) return this.eventOf(inputOf(json.input));
      throw new RejectedError(`this dead letter holds no event: ${String(json.reason)}`);
    }
    const { details, added = this.now() } = this.rows.read(json);
    return { type: 'torrent', time: added, ...details };
  }

  /** Only what needs nothing but its own line: an event, a row, or a dead letter of either. */
  ownEventOf(json: Record<string, unknown>): WeirEvent | undefined {
    const { types } = this.options;
    refuseBadFiles(json.event ?? json);
    if ('failed_at' in json && 'event' in json) return eventOfLetter(json, types, this.now);
    if ('failed_at' in json && typeof json.input === 'string') return undefined;
    return types.includes('row') || 'v' in json || isEventJson(json) ? readBack(json, types, this.rowOf) : undefined;
  }
}

/** A letter's input lacks its addresses. A sighting or a message does without, but elsewhere a placeholder would be stored. */
function inputOf(text: string): Record<string, unknown> {
  const json = parseObject(text);
  if (!text.includes(HIDDEN_ADDRESS)) return json;
  for (const field of definitionOf(String(json.type))?.addresses ?? []) delete json[field];
  if (!inspect(json, { depth: null, maxArrayLength: null, maxStringLength: null }).includes(HIDDEN_ADDRESS))
    return json;
  throw new RejectedError(
    `its addresses were left out; replace each ${HIDDEN_ADDRESS}, or read the original input again`,
  );
}

/** A schema would describe every bad file of a million, and this stops at the first. */
function refuseBadFiles(json: unknown): void {
  if (isObject(json) && json.type === 'torrent' && Array.isArray(json.files) && json.files.length > 1000) {
    readFiles(json.files);
  }
}
