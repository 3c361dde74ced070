import { randomUUID } from 'node:crypto';
import type { Stage } from '../../engine/stage.js';
import { Checkpoint } from '../../services/checkpoint.js';
import { figuresOf, type Options } from './options.js';
import type { Groups } from './tally.js';

/** Later releases read this form, and that of `Groups`. */
export interface WindowState {
  windows: { start: number; groups: Groups }[];
  closedBefore: number;
  /** The windows go with a source's position. Others hold live events, and are saved only when the run ends. */
  hasPosition: boolean;
}

interface Saved extends WindowState {
  /** What was counted, and from where. */
  subject: string;
  salt: string;
}

/** One `aggregate`'s part of the run's checkpoint. */
export class SavedWindows {
  readonly checkpoint: Checkpoint;
  /** For the hashes by which `uniq` tells addresses apart. */
  readonly salt: string;
  private readonly key: string;
  private readonly subject: string;
  private found: Saved | undefined;

  constructor(options: Options, stage: Stage, sources: readonly Stage[]) {
    this.checkpoint = Checkpoint.of(stage.run);
    this.key = `windows of ${stage.id}`;
    const figures = figuresOf(options).map(({ kind, field }) => [kind, field]);
    this.subject = JSON.stringify([options.every, options.by, figures, sources.map(({ id }) => id)]);
    const saved = this.checkpoint.get(this.key) as Saved | undefined;
    if (saved?.subject === this.subject) this.found = saved;
    else if (saved) stage.warn('its source, "every", "by" or figures have changed, so its open windows start afresh');
    this.salt = this.found?.salt ?? randomUUID();
  }

  /** Gives what an earlier run left. From now on, `stateOf` tells what to save. */
  takeOver(stateOf: () => WindowState | undefined): WindowState | undefined {
    const { found, subject, salt } = this;
    this.found = undefined;
    this.checkpoint.set(this.key, (): Saved | undefined => {
      const state = stateOf();
      return state && { ...state, subject, salt };
    });
    // After a kill, old figures of live events would replace the rows that this run goes on to store.
    if (found && !found.hasPosition) void this.checkpoint.save();
    return found;
  }
}
