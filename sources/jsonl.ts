import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { addAbortSignal, pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { z } from 'zod';
import { increasingTime } from '../base/clock.js';
import { inputFile } from '../base/input-file.js';
import { defineSource } from '../engine/component.js';
import { causeOf } from '../base/errors.js';
import { eventTypes, type EventType, type WeirEvent } from '../events/index.js';
import type { Outlet } from '../engine/source.js';
import type { Progress, Stage } from '../engine/stage.js';
import { typesOption } from '../events/types-option.js';
import { jsonRecords } from '../protocols/dumps/json-lines.js';
import { EventReader } from './jsonl/records.js';

export const jsonlSource = defineSource({
  name: 'jsonl',
  summary: "Reads JSON Lines: Weir's events, its dead letters, or bare torrent rows with hash, name, size and files.",
  delivery: 'Keeps no position: a stopped run reads its files from the start. A bad line goes to the dead letters.',
  gives: eventTypes,
  givesWith: ({ types }) => types,
  options: {
    paths: z.array(inputFile).min(1).describe('Files in UTF-8, gzipped if named *.gz, or - for standard input'),
    types: typesOption,
  },
  example: { paths: ['export.jsonl.gz'], types: ['torrent'] },
  async run({ paths, types }, outlet, stage) {
    // Measured first, so that a run that adds to the dead letters that it reads still ends.
    const sizes = await Promise.all(paths.map(sizeOfFile));
    const progress = { done: 0, total: sizes.reduce((sum: number, size) => sum + (size ?? 0), 0) };
    if (!sizes.includes(undefined)) stage.progress = progress;
    const now = increasingTime(stage.run.clock);
    for (const [index, path] of paths.entries()) {
      const name = path === '-' ? 'standard input' : path;
      try {
        const input = addAbortSignal(outlet.signal, open(path, sizes[index], progress));
        await deliverLines(name, input, { types, now }, outlet, stage);
      } catch (error) {
        if (outlet.signal.aborted) return;
        stage.in++;
        stage.fail(path, `${name}: ${causeOf(error)}`);
      }
    }
  },
});

async function sizeOfFile(path: string): Promise<number | undefined> {
  const status = path === '-' ? undefined : await stat(path).catch(() => undefined);
  return status?.isFile() ? status.size : undefined;
}

function open(path: string, size: number | undefined, progress: Progress): Readable {
  if (path === '-') return process.stdin;
  if (size === 0) return Readable.from([]);
  const file = createReadStream(path, { end: size && size - 1 }).pause();
  file.on('data', (chunk) => (progress.done += chunk.length));
  // An error in either stream is thrown where the last is read.
  return /\.gz$/i.test(path) ? pipeline(file, createGunzip(), () => undefined) : file;
}

async function deliverLines(
  name: string,
  input: Readable,
  { types, now }: { types: readonly EventType[]; now: () => number },
  outlet: Outlet<WeirEvent>,
  stage: Stage,
): Promise<void> {
  const reader = new EventReader(types, now);
  for await (const records of jsonRecords(input)) {
    const events: WeirEvent[] = [];
    for (const { number, text, values, problem } of records) {
      try {
        if (!values) throw new Error(problem);
        const event = reader.eventOf(values);
        if (types.includes(event.type)) events.push(event);
        else stage.drop('other type');
      } catch (error) {
        stage.fail(text, `${name}:${number}: ${causeOf(error)}`);
      }
    }
    stage.in += records.length - events.length;
    await outlet.deliver(events);
  }
  for (const remark of reader.rows.remarks()) stage.info(`${name}: ${remark}`);
}
