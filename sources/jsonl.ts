import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { addAbortSignal, pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { z } from 'zod';
import { increasingTime } from '../base/clock.js';
import { defineSource } from '../engine/component.js';
import { causeOf } from '../base/errors.js';
import { eventTypes, type EventType, type WeirEvent } from '../events/index.js';
import type { Outlet } from '../engine/source.js';
import type { Progress, Stage } from '../engine/stage.js';
import { typesOption } from '../events/types-option.js';
import { linesOf, MAX_LINE_BYTES, type Line } from './jsonl/lines.js';
import { eventOf } from './jsonl/records.js';

/** A file whose first lines are all not even JSON objects is in another format, and is refused as a whole. */
const TRIAL_LINES = 10;

export const jsonlSource = defineSource({
  name: 'jsonl',
  summary: "Reads JSON Lines: Weir's events, its dead letters, or bare torrent rows with hash, name, size and files.",
  gives: eventTypes,
  givesWith: ({ types }) => types,
  options: {
    paths: z.array(z.string().min(1)).min(1).describe('Files in UTF-8, gzipped if named *.gz, or - for standard input'),
    types: typesOption,
  },
  example: { paths: ['export.jsonl.gz'], types: ['torrent'] },
  async run({ paths, types }, outlet, stage) {
    // Measured first, so that a run that adds to the dead letters that it reads still ends.
    const sizes = await Promise.all(paths.map(sizeOfFile));
    const progress = { done: 0, total: sizes.reduce((sum: number, size) => sum + (size ?? 0), 0) };
    if (!sizes.includes(undefined)) stage.progress = progress;
    const reader = new LineReader(types, outlet, stage);
    for (const [index, path] of paths.entries()) {
      const name = path === '-' ? 'standard input' : path;
      try {
        await reader.read(name, addAbortSignal(outlet.signal, open(path, sizes[index], progress)));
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

class LineReader {
  private readonly nextTime: () => number;

  constructor(
    private readonly types: readonly EventType[],
    private readonly outlet: Outlet<WeirEvent>,
    private readonly stage: Stage,
  ) {
    this.nextTime = increasingTime(stage.run.clock);
  }

  async read(name: string, input: Readable): Promise<void> {
    let number = 0;
    let strangeLines: number | undefined = 0;
    for await (const lines of linesOf(input)) {
      const events: WeirEvent[] = [];
      for (const line of lines) {
        number++;
        // Trimming takes a byte order mark and a carriage return too.
        const text = line?.toString().trim();
        if (text === '') continue;
        if (strangeLines !== undefined) {
          strangeLines = text?.startsWith('{') && text.length > 1 ? undefined : strangeLines + 1;
          const format = strangeLines === 1 ? otherFormat(text ?? '') : undefined;
          if (format) throw new Error(format);
          if (strangeLines === TRIAL_LINES) throw new Error('not JSON Lines: expected one JSON object on each line');
        }
        const event = this.parse(line, text ?? '', `${name}:${number}`);
        if (event) events.push(event);
        else this.stage.in++;
      }
      await this.outlet.deliver(events);
    }
  }

  private parse(line: Line, text: string, place: string): WeirEvent | undefined {
    const { stage } = this;
    try {
      if (!line) throw new Error(`a line may take up to ${MAX_LINE_BYTES / 2 ** 20} MiB`);
      if (!isUtf8(line)) throw new Error('not UTF-8: save the file in that encoding');
      const event = eventOf(JSON.parse(text), this.nextTime, this.types);
      if (this.types.includes(event.type)) return event;
      stage.drop('other type');
    } catch (error) {
      stage.fail(text, `${place}: ${causeOf(error)}`);
    }
    return undefined;
  }
}

function otherFormat(firstLine: string): string | undefined {
  if (firstLine.includes('\0')) return 'not UTF-8 text: it may be UTF-16, or compressed but not named *.gz';
  if (firstLine.startsWith('[')) return "one JSON array, not JSON Lines: convert it with jq -c '.[]'";
  return firstLine === '{' ? 'indented JSON, not JSON Lines: convert it with jq -c .' : undefined;
}
