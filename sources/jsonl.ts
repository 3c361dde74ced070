import { increasingTime } from '../base/clock.js';
import { globbed } from '../base/input-file.js';
import { defineSource } from '../engine/component.js';
import { eventTypes } from '../events/index.js';
import { timeOptions } from '../events/read-back.js';
import { typesOption } from '../events/types-option.js';
import { encodingOption } from '../protocols/input/decode.js';
import { jsonRecords } from '../protocols/input/json-lines.js';
import { deliverFiles, FILE_DELIVERY, FILE_PATHS } from '../services/file-input.js';
import { EventReader } from './jsonl/records.js';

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
  run(options, outlet, stage) {
    const now = increasingTime(stage.run.clock);
    return deliverFiles(options, outlet, stage, (file) => {
      const reader = new EventReader(options, now);
      return {
        records: jsonRecords(file.text(outlet.signal, options.encoding)),
        eventOf(json) {
          const event = reader.eventOf(json);
          return options.types.includes(event.type) ? event : void stage.drop('other type');
        },
        remarks: () => reader.rows.remarks(),
      };
    });
  },
});
