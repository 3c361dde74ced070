import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { causeOf, WeirError } from '../base/errors.js';
import { writeWhole } from '../base/files.js';
import type { Stage } from '../engine/stage.js';
import { Checkpoint } from './checkpoint.js';

const MAX_POSITION_BYTES = 64 * 2 ** 20;

export interface Position<Value> {
  /** What was saved last, by this run or an earlier one of the same name. */
  readonly value: Value | undefined;
  /** Call it from a `commit`. The value is written as JSON, whole and soon, and at the latest when the run ends. */
  save(value: Value): void;
}

/** A value that a stage keeps between runs, in the data folder. A dry run or a test starts without one and saves none. */
export async function openPosition<Value>(stage: Stage, name = 'position'): Promise<Position<Value>> {
  const { run } = stage;
  const { data, dry } = run.settings;
  const key = [run.settings.name, stage.id, name].map(encodeURIComponent).join('@');
  const path = join(data, 'positions', `${key}.json`);
  // Once its events have been counted in windows, the position is kept with those.
  const checkpoint = Checkpoint.of(run);
  const withWindows = checkpoint.get(key) as string | undefined;
  stage.hasSavedPosition = true;
  let isWriting = false;
  let written = withWindows ? { value: JSON.parse(withWindows) as Value } : dry ? undefined : await read<Value>(path);
  let latest = written;

  const textOf = (value: Value | undefined): string => {
    const text = JSON.stringify(value ?? null);
    if (text.length > MAX_POSITION_BYTES) throw new WeirError(`${stage.id}: a position may take up to 64 MiB`);
    return text;
  };
  const writeLatest = async (): Promise<void> => {
    isWriting = true;
    // Saves that come during a write are taken together.
    while (written !== latest && !checkpoint.get(key)) {
      written = latest;
      await writeWhole(path, textOf(written?.value)).catch((error: unknown) => {
        throw new WeirError(`can't save the position in ${path}: ${causeOf(error)}`);
      });
    }
    isWriting = false;
  };
  return {
    get value() {
      return latest?.value;
    },
    save(value) {
      latest = { value };
      if (checkpoint.includes(stage, key)) {
        checkpoint.set(key, () => textOf(value));
        void checkpoint.save();
      } else if (!dry && !isWriting) run.track(writeLatest(), { savesState: true });
    },
  };
}

async function read<Value>(path: string): Promise<{ value: Value } | undefined> {
  try {
    return { value: JSON.parse(await readFile(path, 'utf8')) as Value };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw new WeirError(`can't read the position in ${path}: ${causeOf(error)}. Delete the file to start over`);
  }
}
