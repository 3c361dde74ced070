import { appendFileSync, closeSync, fdatasyncSync, mkdirSync, openSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { inspect } from 'node:util';
import { withoutAddresses } from '../base/addresses.js';
import { causeOf, WeirError } from '../base/errors.js';
import { endsMidLine } from '../base/files.js';
import { stringifyJson } from '../base/json.js';
import { formatTime } from '../base/time.js';
import { timeOf, toJson } from './event-json.js';
import { definitionOf, keyOf, type WeirEvent } from './event.js';

export const MAX_DEAD_LETTER_BYTES = 2 ** 30;
/** One event's JSON, in characters. A torrent of 166,000 files takes about half of it. */
const MAX_EVENT_LENGTH = 32 * 2 ** 20;
/** Of input that never became an event. The whole of it is still where its reason says. */
const MAX_INPUT_LENGTH = 2 ** 20;
const MAX_REASON_LENGTH = 2000;

export interface DeadLetter {
  stage: string;
  reason: string;
  /** The event, or for input that never became one, its text or its file's name. */
  subject: WeirEvent | string;
}

export interface DeadLetters {
  /** Where the user finds them. */
  readonly path: string;
  /** Returns false when they are full. */
  write(letter: DeadLetter): boolean;
  /** Makes what was written survive a power cut. */
  sync?(): void;
}

/** A JSON Lines file. Writes are synchronous, so that a letter is in it before its event's ticket settles. */
export class DeadLetterFile implements DeadLetters {
  private isSynced = true;
  /** Whether the file is known to end with a whole line. */
  private isWhole = false;

  constructor(
    readonly path: string,
    private readonly keepAddresses: boolean,
  ) {}

  write({ stage, reason, subject }: DeadLetter): boolean {
    const head = { failed_at: new Date().toISOString(), stage, reason: reason.slice(0, MAX_REASON_LENGTH) };
    const line = Buffer.from(`${lineOf(head, subject, this.keepAddresses)}\n`);
    return this.guard(() => {
      if (!this.isWhole) mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
      // Measured each time, so that moving the file away lifts the limit at once.
      const bytes = statSync(this.path, { throwIfNoEntry: false })?.size ?? 0;
      if (bytes + line.length > MAX_DEAD_LETTER_BYTES) return false;
      if (!this.isWhole && endsMidLine(this.path)) appendFileSync(this.path, '\n');
      this.isWhole = false;
      appendFileSync(this.path, line, { mode: 0o600 });
      [this.isWhole, this.isSynced] = [true, false];
      return true;
    });
  }

  sync(): void {
    if (this.isSynced) return;
    this.isSynced = true;
    this.guard(() => {
      const file = openSync(this.path, 'a', 0o600);
      try {
        fdatasyncSync(file);
      } finally {
        closeSync(file);
      }
    });
  }

  private guard<Result>(write: () => Result): Result {
    try {
      return write();
    } catch (error) {
      throw new WeirError(`can't write a dead letter to ${this.path}: ${causeOf(error)}`, { cause: error });
    }
  }
}

function lineOf(head: { reason: string }, subject: WeirEvent | string, keepAddresses: boolean): string {
  if (typeof subject === 'string') {
    const cut = subject.length > MAX_INPUT_LENGTH ? { cut_from: subject.length } : {};
    const input = subject.slice(0, MAX_INPUT_LENGTH);
    // Where a whole file was refused, the input is its name, and the reason starts with that.
    if (keepAddresses || head.reason.startsWith(`${input}: `)) return JSON.stringify({ ...head, input, ...cut });
    const reason = withoutAddresses(head.reason, (address) => input.includes(address));
    return JSON.stringify({ ...head, reason, input: withoutAddresses(input), ...cut });
  }
  try {
    const line = stringifyJson({ ...head, ...contentOf(subject, keepAddresses) });
    if (line.length <= MAX_EVENT_LENGTH) return line;
    return JSON.stringify({ ...head, input: `the ${subject.type} ${keyOf(subject)}`, cut_from: line.length });
  } catch {
    // It has no JSON form, which may be why it failed: no time, say.
    const hidden = keepAddresses ? [] : (definitionOf(subject?.type)?.addresses ?? []);
    const shown = Object.fromEntries(Object.entries(subject ?? {}).filter(([name]) => !hidden.includes(name)));
    return lineOf(head, `an event without a JSON form: ${inspect(shown, { breakLength: Infinity })}`, keepAddresses);
  }
}

function contentOf(event: WeirEvent, keepAddresses: boolean): object {
  const json = toJson(event, keepAddresses);
  // A row's JSON form has neither its time nor its key.
  if (!definitionOf(event.type)?.freeFields) return { event: json };
  return { event: json, about: { time: formatTime(timeOf(event)), key: keyOf(event) } };
}
