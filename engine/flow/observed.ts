/** What became of one event on its way through RxJS operators that the engine can't see into. */
export interface Observation {
  /** It was counted as dropped, or went to the dead letters. */
  isAccounted: boolean;
  isHeld: boolean;
  /** The holds that those operators have taken and not released. */
  readonly holds: { count: number };
  /** Told of each event that comes out at the far end meanwhile. */
  arrive(inlet: object, event: unknown): void;
}

/** Set while such an event is being delivered, as far as the next of Weir's own stages. */
export const observed: { now: Observation | undefined } = { now: undefined };

export function noteAccounted(): void {
  if (observed.now) observed.now.isAccounted = true;
}

/** Gives the way to note the hold's release. */
export function noteHold(): (() => void) | undefined {
  if (!observed.now) return undefined;
  const { holds } = observed.now;
  observed.now.isHeld = true;
  holds.count++;
  return () => holds.count--;
}
