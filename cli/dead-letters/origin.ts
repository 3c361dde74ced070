import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { causeOf, WeirError } from '../../base/errors.js';
import { DeadLetterFile, type DeadLetter } from '../../engine/dead-letters.js';

const schema = z.object({
  /** A file, or a shipped pipeline's name. */
  pipeline: z.string(),
  params: z.record(
    z.string(),
    z.union([z.string(), z.number(), z.boolean(), z.array(z.string()).readonly()]).optional(),
  ),
  /** The parameters that were set too, but may be secret. */
  withheld: z.array(z.string()).default([]),
  /** Where relative paths start. */
  folder: z.string(),
  offline: z.boolean(),
  /** Not its URL, which may hold a password. */
  usedServer: z.boolean(),
});
/** How a run was started, which a retry of its letters has to know. */
export type Origin = z.output<typeof schema>;

export const originPath = (data: string, name: string): string => join(data, 'dead-letters', `${name}.origin.json`);

/** Leaves a note of the run's origin with its first letter. */
export class LettersWithOrigin extends DeadLetterFile {
  private readonly note: string;

  constructor(
    { data, name, keepAddresses }: { data: string; name: string; keepAddresses: boolean },
    private origin: Origin | undefined,
  ) {
    super(join(data, 'dead-letters', `${name}.jsonl`), keepAddresses);
    this.note = originPath(data, name);
  }

  override write(letter: DeadLetter): boolean {
    const { note, origin } = this;
    this.origin = undefined;
    try {
      if (origin) {
        mkdirSync(dirname(note), { recursive: true, mode: 0o700 });
        writeFileSync(`${note}.${process.pid}`, JSON.stringify(origin), { mode: 0o600, flush: true });
        renameSync(`${note}.${process.pid}`, note);
      }
    } catch (error) {
      throw new WeirError(`can't write a dead letter to ${this.path}: ${causeOf(error)}`);
    }
    return super.write(letter);
  }
}

/** Undefined for the letters of an earlier release, or of a program that uses the library. */
export function readOrigin(data: string, name: string): Origin | undefined {
  const path = originPath(data, name);
  try {
    return schema.parse(JSON.parse(readFileSync(path, 'utf8')));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    const cause = error instanceof z.ZodError ? 'it is damaged' : causeOf(error);
    throw new WeirError(`can't read ${path}: ${cause}. Delete it, and name the pipeline and its parameters`);
  }
}
