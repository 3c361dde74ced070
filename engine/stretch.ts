// A stream whose components are all pure runs on any thread: bytes go in, and its sink's text comes back.
import { perform } from '../base/threads.js';
import { givenOptions } from './config/values.js';
import type { WeirEvent } from './event.js';
import type { Output } from './output.js';
import type { Step } from './plan.js';
import type { Passed, Stretch } from './pure.js';
import type { Stage } from './stage.js';
import { passing, type PortableStep } from './stretch-task.js';
import { NO_RESULT } from './transform.js';

/** After a piece that needed the main thread, up to this many go there at once. A file with one bad line has more. */
const MOST_SKIPPED = 64;

/** Nothing unless each step is pure. Both lists go from the source to the sink. */
export function stretchOf(
  steps: readonly Step[],
  stages: readonly Stage[],
  readers: Output<WeirEvent>,
): Stretch | undefined {
  const isPure = ({ definition, options }: Step): boolean =>
    givenOptions.has(options) && definition.pure?.work(options) !== undefined;
  return steps.every(isPure) ? new PureStream(steps, stages, readers) : undefined;
}

class PureStream implements Stretch {
  private readonly steps: PortableStep[];
  private readonly reasons: string[];
  private backOff = { pieces: 0, left: 0 };

  constructor(
    steps: readonly Step[],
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

  get isOpen(): boolean {
    return !this.readers.onlooker && !this.stages.some(({ missingFields }) => missingFields?.isLooking);
  }

  async pass(piece: unknown): Promise<Passed | undefined> {
    if (!this.isOpen || this.backOff.left-- > 0) return undefined;
    const passed = await perform(passing, { steps: this.steps, piece });
    const pieces = passed ? 0 : Math.min(2 * this.backOff.pieces + 1, MOST_SKIPPED);
    this.backOff = { pieces, left: pieces };
    return passed;
  }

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
