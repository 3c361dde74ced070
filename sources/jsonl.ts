import { globbed } from '../base/input-file.js';
import { defineSource } from '../engine/component.js';
import type { Decode } from '../engine/pure.js';
import { eventTypes } from '../events/index.js';
import { timeOptions } from '../events/read-back.js';
import { typesOption } from '../events/types-option.js';
import { encodingOption } from '../protocols/input/decode.js';
import { jsonPieces, jsonRecordsIn } from '../protocols/input/json-lines.js';
import { deliverFiles, FILE_DELIVERY, FILE_PATHS, timesOf, valuesOf, type DatedPiece } from '../services/file-input.js';
import { EventReader, type ReadingOptions } from './jsonl/records.js';

export const jsonlSource = defineSource({
  name: 'jsonl',
  summary: "Reads JSON Lines: Weir's events, its dead letters, rows, or bare torrents with hash, name, size and files.",
  delivery: FILE_DELIVERY,
  gives: eventTypes,
  givesWith: ({ types }) => types,
  options: {
    paths: globbed().min(1).describe(FILE_PATHS),
    types: typesOption,
    ...timeOptions,
    encoding: encodingOption,
  },
  example: { paths: ['export.jsonl.gz'], types: ['torrent'] },
  pure: { module: import.meta.url, work: decoder },
  run: (options, outlet, stage) =>
    deliverFiles(options, outlet, stage, (file, _, now) => {
      const reader = new EventReader(options, now);
      return {
        records: jsonPieces(file.text(outlet.signal, options.encoding)),
        recordsIn: jsonRecordsIn,
        eventOf(json) {
          const event = reader.eventOf(json);
          return options.types.includes(event.type) ? event : void stage.drop('other type');
        },
        remarks: () => reader.rows.remarks(),
      };
    }),
});

/** Another program's torrents are read by what the file's earlier rows have shown, and other types are counted. */
function decoder(options: ReadingOptions): Decode<DatedPiece> {
  let now: () => number;
  const reader = new EventReader(options, () => now());
  return (piece) => {
    now = timesOf(piece);
    return jsonRecordsIn(piece).map((record) => {
      const event = reader.ownEventOf(valuesOf(record));
      if (!event || !options.types.includes(event.type)) throw new Error('this line is not pure');
      return event;
    });
  };
}
