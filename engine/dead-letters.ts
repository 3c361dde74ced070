import { appendFileSync, mkdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { causeOf, WeirError } from '../base/errors.js';
import { formatTime } from '../base/time.js';
import { definitionOf, keyOf, type WeirEvent } from './event.js';
import { timeOf, toJson } from './event-json.js';

export const MAX_DEAD_LETTER_BYTES = 2 ** 30;

export interface DeadLetter {
  stage: string;
  reason: string;
  /** The event, or for input that never became one, its text or its file's name. */
  subject: WeirEvent | string;
}

export interface DeadLetters {
  /** Where the user finds them. */
  readonly path: string;
  /** Returns false when there is no room. */
  write(letter: DeadLetter): boolean;
}

/** A JSON Lines file. Writes are synchronous, so that a letter is in it before its event's ticket settles. */
export class DeadLetterFile implements DeadLetters {
  private bytes: number | undefined;

  constructor(
    readonly path: string,
    private readonly keepAddresses: boolean,
  ) {}

  write({ stage, reason, subject }: DeadLetter): boolean {
    const content = typeof subject === 'string' ? { input: subject } : contentOf(subject, this.keepAddresses);
    const line = Buffer.from(`${JSON.stringify({ failed_at: new Date().toISOString(), stage, reason, ...content })}\n`);
    try {
      if (this.bytes === undefined) {
        mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
        this.bytes = statSync(this.path, { throwIfNoEntry: false })?.size ?? 0;
      }
      if (this.bytes + line.length > MAX_DEAD_LETTER_BYTES) return false;
      appendFileSync(this.path, line, { mode: 0o600 });
    } catch (error) {
      throw new WeirError(`can't write a dead letter to ${this.path}: ${causeOf(error)}`);
    }
    this.bytes += line.length;
    return true;
  }
}

function contentOf(event: WeirEvent, keepAddresses: boolean): object {
  const json = toJson(event, keepAddresses);
  // A row's JSON form has neither its time nor its key.
  if (!definitionOf(event.type)?.freeFields) return { event: json };
  return { event: json, about: { time: formatTime(timeOf(event)), key: keyOf(event) } };
}
