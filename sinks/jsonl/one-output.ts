import { mkdir, open, type FileHandle } from 'node:fs/promises';
import { dirname } from 'node:path';
import { appendAll } from '../../base/appended-file.js';
import { causeOf, WeirError } from '../../base/errors.js';
import { endsMidLine, syncFolder } from '../../base/files.js';
import { eventsIn } from '../../engine/pack.js';
import type { RunContext } from '../../engine/run.js';
import type { Skipped, Writer } from '../../engine/sink.js';
import type { WeirEvent } from '../../events/index.js';
import type { Coding } from './codings.js';
import { writeFailure } from './destination.js';

/** The text of one or more events, each line with its newline. */
export type TextOf = (events: readonly WeirEvent[]) => string;

/** Where all events go, whatever they hold. Gives a reason if the text was left out on purpose. */
export interface OneOutput {
  write(text: string): Promise<string | void>;
  close?(): void | Promise<void>;
}

export function writerTo(output: OneOutput, textOf: TextOf): Writer<WeirEvent> {
  const write = async (text: string, count: number): Promise<Skipped | void> => {
    const reason = await output.write(text);
    if (reason) return { reason, count };
  };
  return {
    write: async (events) => write(textOf(events), events.length),
    packing: {
      pack: (events) => ({ content: textOf(events) }),
      write: (packs) => write(packs.map(({ content }) => content).join(''), eventsIn(packs)),
    },
    close: () => output.close?.(),
  };
}

export function standardOutput(run: RunContext): OneOutput {
  // The write's callback gets the error as well.
  const ignore = (): void => undefined;
  process.stdout.on('error', ignore);
  return {
    async write(text) {
      const error = await new Promise((written) => process.stdout.write(text, written));
      if (!error) return;
      if ((error as NodeJS.ErrnoException).code !== 'EPIPE' && !run.stopped.aborted) {
        throw new WeirError(`can't write to standard output: ${causeOf(error)}`);
      }
      // The reader has had enough, as `head` does.
      run.stop();
      return 'output closed';
    },
    close: () => void process.stdout.off('error', ignore),
  };
}

/** One file that stays open, as a pipe or a device must. */
export async function openFile(path: string, coding: Coding): Promise<OneOutput> {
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
    async write(text) {
      const bytes = await coding.encode(prefix + text);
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
