import { createReadStream, existsSync } from 'node:fs';
import { readdir, rename, rm, type FileHandle } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { appendAll, NEWLINE, openToAppend } from '../../base/appended-file.js';
import { causeOf, WeirError } from '../../base/errors.js';
import { endsMidLine, syncFolder } from '../../base/files.js';
import { unknownName } from '../../base/names.js';
import { linesOf } from '../../protocols/input/lines.js';
import { parseObject } from '../../protocols/input/json-lines.js';
import { readStatuses } from '../../services/status/files.js';
import { runNameOf } from '../run-name.js';

export interface Letter {
  /** Its line, from 1. */
  number: number;
  stage: string;
  reason: string;
  json: Record<string, unknown>;
}

export interface Choice {
  data: string;
  pipeline: string | undefined;
  name: string | undefined;
}

const FILE_NAME = /^(.+)\.jsonl(\.retrying)?$/;

/** The dead letters of one name of run. */
export class LetterFiles {
  readonly path: string;
  /** A retry moves them here, so that a run can go on adding to `path`. */
  readonly taken: string;

  constructor(
    data: string,
    readonly name: string,
  ) {
    this.path = join(data, 'dead-letters', `${name}.jsonl`);
    this.taken = `${this.path}.retrying`;
  }

  /** Those that a command's arguments name, or all. */
  static async chosen({ data, pipeline, name = pipeline }: Choice): Promise<LetterFiles[]> {
    if (!existsSync(data)) throw new WeirError(`there is no data folder ${data}`);
    const folder = join(data, 'dead-letters');
    const entries = await (existsSync(folder) ? readdir(folder) : Promise.resolve([])).catch((error: unknown) => {
      throw new WeirError(`can't read ${folder}: ${causeOf(error)}`);
    });
    const names = [...new Set(entries.flatMap((entry) => FILE_NAME.exec(entry)?.[1] ?? []))].sort();
    if (name === undefined) return names.map((each) => new LetterFiles(data, each));
    const found = runNameOf(name, names);
    if (found) return [new LetterFiles(data, found)];
    const others = (await readStatuses(data)).map((status) => status.name);
    if (runNameOf(name, others)) return [];
    throw new WeirError(`no dead letters in ${data}: ${unknownName('run', name, [...new Set([...names, ...others])])}`);
  }

  async *all(): AsyncIterable<Letter> {
    for (const path of [this.taken, this.path]) if (existsSync(path)) yield* lettersIn(path);
  }

  /** What a killed retry had taken is taken again with the rest. Gives whether there are any. */
  async take(): Promise<boolean> {
    if (existsSync(this.taken)) await this.putBack(new Set());
    if (!existsSync(this.path)) return false;
    await rename(this.path, this.taken);
    await syncFolder(dirname(this.path));
    return true;
  }

  /** Returns the lines that were taken, byte for byte, but for those with these numbers. */
  async putBack(handled: ReadonlySet<number>): Promise<void> {
    const { path, taken } = this;
    try {
      let number = 0;
      let file: FileHandle | undefined;
      try {
        for await (const lines of linesOf(createReadStream(taken), Infinity)) {
          const kept = lines.filter((line) => !handled.has(++number) && line?.toString().trim()) as Buffer[];
          if (kept.length === 0) continue;
          const start = !file && endsMidLine(path) ? '\n' : '';
          file ??= await openToAppend(path, 0o600);
          await appendAll(file, Buffer.concat([Buffer.from(start), ...kept.flatMap((line) => [line, NEWLINE])]));
        }
        await file?.datasync();
      } finally {
        await file?.close();
      }
      await rm(taken);
      await syncFolder(dirname(path));
    } catch (error) {
      throw new WeirError(`can't write to ${path}: ${causeOf(error)}. The letters are still in ${taken}`);
    }
  }
}

/** A line that is no letter, as after a kill or an edit, is given as one of no stage. */
export async function* lettersIn(path: string): AsyncIterable<Letter> {
  let number = 0;
  try {
    for await (const lines of linesOf(createReadStream(path))) {
      for (const line of lines) {
        number++;
        // Trimming takes a byte order mark and a carriage return too.
        const text = line?.toString().trim();
        if (text !== '') yield letterOf(text ?? '', number);
      }
    }
  } catch (error) {
    throw new WeirError(`can't read ${path}: ${causeOf(error)}`);
  }
}

function letterOf(text: string, number: number): Letter {
  try {
    const json = parseObject(text);
    const { stage, reason } = json;
    if (typeof stage !== 'string' || typeof reason !== 'string') throw new Error('it needs "stage" and "reason"');
    return { number, stage, reason, json };
  } catch (error) {
    return { number, stage: '', reason: `line ${number}: not a dead letter: ${causeOf(error)}`, json: {} };
  }
}
