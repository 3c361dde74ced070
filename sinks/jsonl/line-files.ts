import type { FileHandle } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { appendAll, openToAppend } from '../../base/appended-file.js';
import { tryLock } from '../../base/lock.js';
import type { Stage } from '../../engine/stage.js';
import type { Coding } from './codings.js';
import { writeFailure, type Destination } from './destination.js';
import type { FileNames } from './names.js';

const LOCK_PAUSE_MS = 10;
/** Past it, a series is taken up again from the number that it had when the run began. */
const MOST_SERIES = 100_000;

/** Files that are added to in place. Each is open and locked only during a write, so that sinks and runs can share it. */
export class LineFiles implements Destination {
  private readonly numbers = new LRUCache<string, number>({ max: MOST_SERIES });

  constructor(
    private readonly names: FileNames,
    private readonly coding: Coding,
    private readonly mostBytes: number,
    private readonly stage: Stage,
  ) {}

  async append(series: string, pieces: readonly string[]): Promise<void> {
    const waiting: Buffer[] = [];
    for (const piece of pieces) waiting.push(await this.coding.encode(piece));
    let number = this.numbers.get(series) ?? (await this.names.lastNumber(series));
    for (; ; number++) {
      const path = this.names.pathOf(series, number);
      this.numbers.set(series, number);
      try {
        const file = await openToAppend(path);
        if (await this.fill(file, path, waiting).finally(() => file.close())) return;
      } catch (error) {
        throw writeFailure(path, error);
      }
    }
  }

  /** Moves what fits from `waiting` to the file. Gives whether that was all. */
  private async fill(file: FileHandle, path: string, waiting: Buffer[]): Promise<boolean> {
    while (!tryLock(file.fd)) await setTimeout(LOCK_PAUSE_MS);
    const isNew = (await file.stat()).size === 0;
    const obstacle = await this.coding.prepare(file, path);
    if (obstacle) {
      this.stage.warn(`${path} is left as it is, since ${obstacle}; writing to the next numbered name`);
      return false;
    }
    let { size } = await file.stat();
    const tooMuch = waiting.findIndex(
      ({ length }, index) => (size += length) > this.mostBytes && !(isNew && index === 0),
    );
    await appendAll(file, Buffer.concat(waiting.splice(0, tooMuch < 0 ? waiting.length : tooMuch)));
    await file.datasync();
    return waiting.length === 0;
  }
}
