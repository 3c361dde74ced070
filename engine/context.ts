import type { Clock } from '../base/clock.js';
import type { Log } from '../base/log.js';
import type { DeadLetter, DeadLetters } from './dead-letters.js';

export interface RunSettings {
  /** Names the run's lock, dead letters and saved state. */
  name: string;
  /** The folder of the embedded store and saved state. */
  data: string;
  /** A ClickHouse server's URL, in place of the embedded store. */
  clickhouse?: string | undefined;
  /** The name of a ClickHouse cluster, whose servers `clickhouse` then lists. */
  cluster?: string | undefined;
  /** The file that sources record their traffic to. */
  record?: string | undefined;
  /** Changes with the pipeline's file and parameters. A program has none. */
  fingerprint?: string | undefined;
  /** Nothing but sinks may open a network connection. */
  offline: boolean;
  /** The run leaves nothing behind: it neither reads nor writes the store or saved state. */
  dry: boolean;
  /** Whether dead letters keep peers' addresses. */
  keepAddresses: boolean;
  /** How often one source or sink may crash within an hour before the run ends. */
  restartsPerHour: number;
}

/** Something that several components share. It is opened on first use and closed when the run ends. */
export interface Service<Value> {
  /** What an offline run or a dry one must do without. `use` refuses the service there, under this name. */
  needs?: { network?: string; savedState?: string };
  open(run: RunContext): Value | Promise<Value>;
  close?(value: Value): void | Promise<void>;
}

/** What components and services may do with their run. */
export interface RunContext {
  readonly settings: RunSettings;
  readonly log: Log;
  readonly clock: Clock;
  readonly deadLetters: DeadLetters;
  /** A failure that one of these picks is only counted: it reaches neither the log nor the dead letters. */
  readonly withheldLetters: Set<(letter: DeadLetter) => boolean>;
  readonly hasFailed: boolean;
  /** Sources end on this signal. What they emit from a listener to it still reaches the sinks. */
  readonly stopped: AbortSignal;
  /** Follows `stopped` at once: operators are unsubscribed, and their queued work is left uncommitted. */
  readonly abandoned: AbortSignal;
  use<Value>(service: Service<Value>): Promise<Value>;
  /** Holds the sources back until `work` is done. Call it while subscribing. */
  prepare(work: Promise<unknown>): void;
  /** Keeps the services open until `work` is done. A stop waits only briefly for it, unless it `savesState`. */
  track(work: Promise<unknown>, options?: { savesState: boolean }): void;
  /** Ends the sources, abandons queued work and lets the sinks drain. */
  stop(): void;
  /** Stops the run, which then ends with the first such error. */
  fail(error: unknown): void;
  /** Writes a dead letter. If the file is full, it gives false for a live event, and fails the run for any other. */
  setAside(letter: DeadLetter): boolean;
}
