import { UsageError } from '../../base/errors.js';
import { catalogue } from '../../catalogue.js';
import { listingOf } from '../../engine/listing.js';
import { loadPlan } from '../../engine/config/load.js';
import { fileWith } from './weir.js';

export const load = (text, overrides, more = []) =>
  loadPlan(fileWith('p.yaml', text), [...catalogue, ...more.map(listingOf)], overrides);

/** What `weir check` says of a pipeline, a line each, without the file's name. */
export const mistakes = (...args) =>
  load(...args).then(
    () => [],
    (error) =>
      error instanceof UsageError ? error.message.replace(/^.*p\.yaml:/gm, '').split('\n') : Promise.reject(error),
  );

/** A pipeline that reads `types` and has these operators, the first on line 5. */
export const through = (types, operators, sink = 'jsonl') =>
  `streams:\n  a:\n    source: { jsonl: { paths: in.jsonl, types: [${types}] } }\n    operators:\n` +
  `${operators.map((operator) => `      - ${operator}\n`).join('')}    sinks:\n      - ${sink}\n`;
