import { access, constants, mkdir, stat } from 'node:fs/promises';
import { z } from 'zod';
import { isUrl } from '../base/input-file.js';
import { stringifyJson } from '../base/json.js';
import { printableJson } from '../base/log.js';
import { byteSize, duration } from '../base/quantities.js';
import { defineSink, type OptionProblem } from '../engine/component.js';
import { checkExpressions, textTemplate, type TextTemplate } from '../engine/expression/text-template.js';
import { batchOptions } from '../engine/sink.js';
import { keepAddresses } from '../engine/keep-addresses.js';
import { fieldsIn, type Incoming } from '../engine/known-fields.js';
import { eventDefinitions, eventKinds, toBareJson, toJson, type EventType, type WeirEvent } from '../events/index.js';
import { gzipped, plainText } from './jsonl/codings.js';
import { writeFailure } from './jsonl/destination.js';
import { LineFiles } from './jsonl/line-files.js';
import { NameParts } from './jsonl/name-parts.js';
import { FileNames, TIME_CODE, VALUE } from './jsonl/names.js';
import { openFile, standardOutput, writerTo, type TextOf } from './jsonl/one-output.js';
import type { Declared } from './jsonl/parquet/columns.js';
import { toFiles } from './jsonl/rotating.js';

const OTHER_FORMATS = /\.(zst|zstd|bz2|xz|lz4|br|zip|tgz|csv|tsv|xlsx|arrow|avro|orc|parquet(?=\.gz))(\.gz)?$/i;

const PARQUET = /\.parquet$/i;
const NO_FILE_NAME = /(^|[/\\])\.*$/;
const MAX_PLACEHOLDERS = 5;

const options = {
  path: textTemplate
    .refine(({ source }) => source !== '', 'expected a path')
    .prefault('-')
    .describe(
      'The file, or - for standard output. One named *.gz is gzipped, and one named *.parquet is Parquet. With {{ expression }}, each value has its own',
    ),
  max_files: z
    .int()
    .min(1)
    .max(1_000_000)
    .default(10_000)
    .describe(
      'The most paths that {{ }} may give in one run, rotation aside. An event for a further one goes to the dead letters',
    ),
  rotate_every: duration
    .refine((ms) => ms % 1000 === 0, 'expected whole seconds')
    .optional()
    .describe(
      "A file for each such period of the events' own time, in UTC. It is named by %Y %m %d %H %M %S in path, or else before the extension",
    ),
  rotate_size: byteSize
    .refine((bytes) => bytes === 0 || bytes >= 1000, 'expected at least 1kB')
    .optional()
    .describe('Start the next numbered file at this size. For Parquet, it is that of the rows as JSON'),
  keep_addresses: keepAddresses,
  // Writes cost little, and events that wait for a larger batch cost the garbage collector a fifth of a run's time.
  batch_rows: batchOptions.batch_rows.unwrap().default(4000).describe('Write once this many events wait'),
};
type Options = z.output<z.ZodObject<typeof options>>;

/** The check learns which fields arrive, and Parquet then takes its columns from them. */
const arriving = new WeakMap<Options, Incoming>();

export const jsonlSink = defineSink({
  name: 'jsonl',
  summary: 'Appends events to JSON Lines files, plain or gzipped, writes them as Parquet, or prints them.',
  delivery:
    'Synced to disk before the source commits. After a crash an event may appear twice, and a plain file may have a ' +
    'line that was cut short. Rows for Parquet wait in a file beside it, which the next run finishes after a crash.',
  takes: eventKinds,
  options,
  example: { path: 'sightings.jsonl.gz', rotate_every: '1h' },
  check(options, incoming) {
    arriving.set(options, incoming);
    const { path, keep_addresses: keepsAddresses } = options;
    return [
      ...checkPath(options),
      ...checkExpressions('jsonl', path.expressions, { incoming, path: ['path'], keepsAddresses }),
    ];
  },
  reads: ({ path }) => path.expressions.flatMap(({ neededFields }) => neededFields),
  pure: { module: import.meta.url, work: (options) => (isOneOutput(options) ? encoder(options) : undefined) },
  async open(options, stage) {
    const { keep_addresses, rotate_every, rotate_size } = options;
    const [path, pattern] = [options.path.source, patternOf(options.path)];
    const rotation = { path, rotate_every, rotate_size };
    const textOf = encoder(options);
    if (path === '-') return writerTo(standardOutput(stage.run), textOf);
    if (OTHER_FORMATS.test(path)) stage.warn(`${path} gets JSON Lines; the other formats are *.gz and *.parquet`);
    if (!rotate_every && TIME_CODE.test(pattern)) stage.warn(`${path} is taken as it stands, without "rotate_every"`);
    const [isParquet, isOneFile] = [PARQUET.test(path), isOneOutput(options)];
    const coding = /\.gz$/i.test(path) ? gzipped : plainText;
    const isDevice = (await stat(path).catch(() => undefined))?.isFile() === false;
    if (isOneFile && (coding === plainText || isDevice)) return writerTo(await openFile(path, coding), textOf);

    const names = new FileNames(pattern, rotation);
    const parts = new NameParts(
      options.path.parts.filter((part) => typeof part !== 'string'),
      options.max_files,
    );
    // A run should not learn of a wrong folder from its first events, nor from its last.
    await mkdir(names.root, { recursive: true })
      .then(() => (isOneFile ? undefined : access(names.root, constants.W_OK)))
      .catch((error: unknown) => Promise.reject(writeFailure(path, error)));
    if (isParquet) {
      const { ParquetFiles } = await import('./jsonl/parquet.js');
      const files = await ParquetFiles.open(names, rotation, declaredFields(options), stage);
      return toFiles(rotation, names, parts, files, (events) =>
        jsonLines(events, (event) => toBareJson(event, keep_addresses)),
      );
    }
    const files = new LineFiles(names, coding, rotate_size || Infinity, stage);
    if (!isOneFile) return toFiles(rotation, names, parts, files, textOf);
    // A run without events leaves an empty file too.
    await files.append(names.seriesOf(0), []);
    return writerTo({ write: (text) => files.append(names.seriesOf(0), [text]) }, textOf);
  },
});

function isOneOutput({ path, rotate_every, rotate_size }: Options): boolean {
  return !rotate_every && !rotate_size && !PARQUET.test(path.source) && path.source === patternOf(path);
}

function encoder({ keep_addresses }: Options): TextOf {
  return (events) => printableJson(jsonLines(events, (event) => toJson(event, keep_addresses)));
}

function jsonLines(events: readonly WeirEvent[], formOf: (event: WeirEvent) => unknown): string {
  const lines = events.map((event) => stringifyJson(formOf(event)));
  lines.push('');
  return lines.join('\n');
}

function patternOf({ parts }: TextTemplate): string {
  return parts.map((part) => (typeof part === 'string' ? part : VALUE)).join('');
}

function checkPath({ path: template, rotate_every, rotate_size }: Options): OptionProblem[] {
  const path = patternOf(template);
  const refused = (message: string): OptionProblem[] => [{ path: ['path'], message }];
  if (isUrl(path))
    return refused('this is a URL, and only local files are written; copy them there with a tool such as rclone');
  if (template.expressions.length > MAX_PLACEHOLDERS) return refused(`expected up to ${MAX_PLACEHOLDERS} {{ }}`);
  if (template.expressions.length > 0 && NO_FILE_NAME.test(path)) return refused('needs the name of a file');
  if (!rotate_every && !rotate_size) return [];
  if (path === '-' || NO_FILE_NAME.test(path)) {
    return [{ path: [rotate_every ? 'rotate_every' : 'rotate_size'], message: 'needs the name of a file as "path"' }];
  }
  const stray = rotate_every && /%[^YmdHMS]/.exec(path)?.[0];
  return stray ? refused(`unknown code "${stray}"; choose from %Y, %m, %d, %H, %M and %S`) : [];
}

function declaredFields(options: Options): Declared {
  return Object.fromEntries(
    eventDefinitions().map(({ type, addresses = [], computed = {}, derived = [], freeFields }) => {
      const unwritten = [...Object.keys(computed), ...derived, ...(options.keep_addresses ? [] : addresses)];
      const { shapes } = fieldsIn(arriving.get(options) ?? [], type as EventType);
      const written = Object.fromEntries([...shapes].filter(([name]) => !unwritten.includes(name)));
      return [type, freeFields ? written : { v: { type: 'integer' }, ...written }];
    }),
  );
}
