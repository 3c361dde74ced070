import { mkdir, open, type FileHandle } from 'node:fs/promises';
import { dirname } from 'node:path';
import { appendAll } from '../../base/appended-file.js';
import { causeOf, WeirError } from '../../base/errors.js';
import { endsMidLine, syncFolder } from '../../base/files.js';
import type { RunContext } from '../../engine/run.js';
import type { Writer } from '../../engine/sink.js';
import type { WeirEvent } from '../../events/index.js';
import type { Coding } from './codings.js';
import { writeFailure } from './destination.js';

/** The text of one or more events, each line with its newline. */
export type TextOf = (events: readonly WeirEvent[]) => string;

export function toStandardOutput(textOf: TextOf, run: RunContext): Writer<WeirEvent> {
  // The write's callback gets the error as well.
  const ignore = (): void => undefined;
  process.stdout.on('error', ignore);
  return {
    async write(events) {
      const error = await new Promise((written) => process.stdout.write(textOf(events), written));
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

/** One file that stays open, as a pipe or a device must. */
export async function toOpenFile(path: string, textOf: TextOf, coding: Coding): Promise<Writer<WeirEvent>> {
  let file: FileHandle;
  try {
    await mkdir(dirname(path), { recursive: true });
    file = await open(path, 'a');
  } catch (error) {
    throw new WeirError(`can't write to ${path}: ${causeOf(error)}`);
  }
  // A pipe or a device can't be synced, and is never short of space.
  const isOnDisk = (await file.stat()).isFile();
  // A folder that can be written but not read can't be opened for this.
  if (isOnDisk) await syncFolder(dirname(path)).catch(() => undefined);
  let prefix = endsMidLine(path) ? '\n' : '';
  return {
    async write(events) {
      const bytes = await coding.encode(prefix + textOf(events));
      prefix = '';
      try {
        await appendAll(file, bytes);
        if (isOnDisk) await file.datasync();
      } catch (error) {
        throw isOnDisk ? writeFailure(path, error) : new Error(`can't write to ${path}: ${causeOf(error)}`);
      }
    },
    close: () => file.close(),
  };
}
