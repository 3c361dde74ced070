import { mkdir, open, type FileHandle } from 'node:fs/promises';
import { dirname } from 'node:path';
import { z } from 'zod';
import { defineSink } from '../engine/component.js';
import { causeOf, UnavailableError, WeirError } from '../base/errors.js';
import { endsMidLine, isDiskFull, syncFolder } from '../base/files.js';
import { eventKinds, toJson, type WeirEvent } from '../events/index.js';
import { printable } from '../base/log.js';
import { keepAddresses } from '../engine/keep-addresses.js';
import type { RunContext } from '../engine/run.js';
import type { Writer } from '../engine/sink.js';

type Format = (events: readonly WeirEvent[]) => string;

export const jsonlSink = defineSink({
  name: 'jsonl',
  summary: 'Appends events to a JSON Lines file, or prints them. After a crash, a line may appear twice.',
  takes: eventKinds,
  options: {
    path: z.string().min(1).default('-').describe('The file, or - for standard output'),
    keep_addresses: keepAddresses,
  },
  example: { path: 'torrents.jsonl' },
  open({ path, keep_addresses }, { run }) {
    // JSON leaves some control characters bare. Escaping them too changes nothing for a JSON reader.
    const format: Format = (events) =>
      events.map((event) => `${printable(JSON.stringify(toJson(event, keep_addresses)))}\n`).join('');
    return path === '-' ? toStandardOutput(format, run) : toFile(path, format);
  },
});

function toStandardOutput(format: Format, run: RunContext): Writer<WeirEvent> {
  // The write's callback gets the error as well.
  const ignore = (): void => undefined;
  process.stdout.on('error', ignore);
  return {
    async write(events) {
      const error = await new Promise((written) => process.stdout.write(format(events), written));
      if (!error) return;
      if ((error as NodeJS.ErrnoException).code !== 'EPIPE' && !run.stopped.aborted) {
        throw new WeirError(`can't write to standard output: ${causeOf(error)}`);
      }
      // The reader has had enough, as `head` does.
      run.stop();
      return { reason: 'output closed', count: events.length };
    },
    close: () => void process.stdout.off('error', ignore),
  };
}

async function toFile(path: string, format: Format): Promise<Writer<WeirEvent>> {
  let file: FileHandle;
  try {
    await mkdir(dirname(path), { recursive: true });
    file = await open(path, 'a');
  } catch (error) {
    throw new WeirError(`can't write to ${path}: ${causeOf(error)}`);
  }
  // A pipe or a device can't be synced, and gets no room back.
  const isOnDisk = (await file.stat()).isFile();
  // A folder that can be written but not read can't be opened for this.
  if (isOnDisk) await syncFolder(dirname(path)).catch(() => undefined);
  let prefix = endsMidLine(path) ? '\n' : '';
  return {
    async write(events) {
      // One call a batch, so that two sinks on one file never cut into each other's lines.
      const bytes = Buffer.from(prefix + format(events));
      prefix = '';
      try {
        for (let done = 0; done < bytes.length;) done += (await file.write(bytes, done)).bytesWritten;
        if (isOnDisk) await file.datasync();
      } catch (error) {
        const Failure = isOnDisk && isDiskFull(error) ? UnavailableError : Error;
        throw new Failure(`can't write to ${path}: ${causeOf(error)}`, { cause: error });
      }
    },
    close: () => file.close(),
  };
}
