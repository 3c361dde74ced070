import { UsageError } from '../base/errors.js';
import { capture } from '../sources/capture.js';

/** The options of the `capture` source that `weir replay` has arguments for. */
export type Captures = { paths: string[]; speed?: string; from?: string; to?: string; origin?: string };

/** The source's parsed options. A mistake is named by the flag that the user typed. */
export function captureOptions({ speed = '0', ...captures }: Captures): object {
  const { definition } = capture;
  if (!(Number(speed) >= 0 && Number(speed) < Infinity)) {
    throw new UsageError(`--speed: expected a number such as 1 for the capture's own pace, not "${speed}"`);
  }
  const parsed = definition.schema.safeParse({ ...captures, speed: Number(speed) });
  const [problem] = parsed.success ? (definition.check?.(parsed.data, []) ?? []) : parsed.error.issues;
  if (parsed.success && !problem) return parsed.data;
  const option = String(problem?.path[0]);
  throw new UsageError(`${option === 'paths' ? 'captures' : `--${option}`}: ${problem?.message}`);
}
