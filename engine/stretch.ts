// A stream that is pure from its source's decoding to its sink's encoding runs on any thread, bytes in and bytes out.
import { perform } from '../base/threads.js';
import { givenOptions } from './config/values.js';
import type { WeirEvent } from './event.js';
import type { Output } from './output.js';
import type { Step } from './plan.js';
import type { Stage } from './stage.js';
import { passing, type Passed, type PortableStep } from './stretch-task.js';
import { NO_RESULT } from './transform.js';

/** After a piece that needed the main thread, up to this many go there at once. A file with one bad line has more. */
const MOST_SKIPPED = 64;

export class Stretch {
  private readonly steps: PortableStep[];
  private readonly reasons: string[];
  private backOff = { pieces: 0, left: 0 };

  private constructor(
    steps: readonly Step[],
    /** The source first and the sink last. */
    private readonly stages: readonly Stage[],
    private readonly readers: Output<WeirEvent>,
  ) {
    this.steps = steps.map(({ definition: { name, pure }, options }) => ({
      module: pure?.module ?? '',
      name,
      options: givenOptions.get(options),
    }));
    this.reasons = steps.slice(1).map(({ definition }) => definition.pure?.dropsAs ?? NO_RESULT);
  }

  static of(steps: readonly Step[], stages: readonly Stage[], readers: Output<WeirEvent>): Stretch | undefined {
    const isPure = ({ definition, options }: Step): boolean =>
      givenOptions.has(options) && definition.pure?.work(options) !== undefined;
    return steps.every(isPure) ? new Stretch(steps, stages, readers) : undefined;
  }

  /** Whether nobody needs to see the events: no tap, and no stage that still looks for a field. */
  get isOpen(): boolean {
    return !this.readers.onlooker && !this.stages.some(({ missingFields }) => missingFields?.isLooking);
  }

  /** Gives nothing if the piece must pass as events. Only the main thread has the dead letters and the stages' state. */
  async pass(piece: unknown): Promise<Passed | undefined> {
    if (!this.isOpen || this.backOff.left-- > 0) return undefined;
    const passed = await perform(passing, { steps: this.steps, piece });
    const pieces = passed ? 0 : Math.min(2 * this.backOff.pieces + 1, MOST_SKIPPED);
    this.backOff = { pieces, left: pieces };
    return passed;
  }

  /** Counts for the operators, and gives the sink its pack. Call it under a ticket. */
  arrive({ counts, pack, bytes }: Passed): void {
    const [, ...operators] = this.stages;
    const sink = operators.pop();
    for (const [index, stage] of operators.entries()) {
      const [taken = 0, given = 0] = counts.slice(index);
      stage.in += taken;
      stage.out += given;
      if (given < taken) stage.drop(this.reasons[index] ?? '', taken - given);
    }
    if (pack.count > 0) sink?.acceptPack?.(pack, bytes);
  }
}
