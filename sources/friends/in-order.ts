/** How far work may run ahead of a slow item: in results, and in their summed weight. */
const MAX_AHEAD = 10_000;
const MAX_WEIGHT_AHEAD = 500_000;

export interface OrderedWork<Result> {
  concurrency: number;
  /** Whether there is an item of this number yet. Taking a result may add items. */
  exists(item: number): boolean;
  perform(item: number): Promise<Result>;
  weigh(result: Result): number;
}

/** Performs items 0, 1, 2… several at a time, and gives their results in that order. The first error ends it at once. */
export async function* inOrder<Result>(work: OrderedWork<Result>): AsyncIterable<[number, Result]> {
  const results = new Map<number, Result>();
  let [taken, started, active, weight] = [0, 0, 0, 0];
  let failure: { error: unknown } | undefined;
  let isOver = false;
  let wake: (() => void) | undefined;

  const performOne = async (item: number): Promise<void> => {
    try {
      const result = await work.perform(item);
      results.set(item, result);
      weight += work.weigh(result);
    } catch (error) {
      failure ??= { error };
    }
    active--;
    startMore();
    wake?.();
  };
  const mayStart = (): boolean => active < work.concurrency && started - taken < MAX_AHEAD && weight < MAX_WEIGHT_AHEAD;
  const startMore = (): void => {
    while (!isOver && !failure && mayStart() && work.exists(started)) {
      active++;
      void performOne(started++);
    }
  };

  try {
    for (startMore(); taken < started || failure; startMore()) {
      if (failure) throw failure.error;
      const result = results.get(taken);
      if (result === undefined) {
        await new Promise<void>((resolve) => (wake = resolve));
        continue;
      }
      results.delete(taken);
      weight -= work.weigh(result);
      yield [taken++, result];
    }
  } finally {
    isOver = true;
  }
}
