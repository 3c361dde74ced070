/**
 * A part of a source's input whose events come roughly in order of time, such as one Kafka partition. Lanes are read
 * side by side at different speeds, so a window of time is whole only once each of them has passed its end.
 */
export interface Lane {
  readonly of: Lanes;
  /** Whether it has delivered all that was there a moment ago. Only then does its silence mean that nothing happens. */
  isCaughtUp(): boolean;
  /** Whether its input has a known end, as a file has. Then it is never quiet, however slowly it is read. */
  isFinite?(): boolean;
  /** Whether what it is delivering was read before, when `storedBefore` was last noted. */
  isRepeating?(): boolean;
  /**
   * For a lane that a later run reads on from its last commit. By the id of a stage with windows: the time before
   * which those are stored whole. It is committed with the position, so that events read twice aren't counted twice.
   */
  readonly storedBefore?: Record<string, number> | undefined;
}

/** The lanes of one stage. */
export class Lanes {
  current: readonly Lane[] = [];
  areNamed = false;
  /** One for each stage with windows that they feed. It is true of a lane that should wait for the others. */
  readonly watchers = new Set<(lane: Lane) => boolean>();
  private readonly onRewind = new Set<() => void>();

  isAhead(lane: Lane): boolean {
    return [...this.watchers].some((isAhead) => isAhead(lane));
  }

  /** Says that all since the last commit comes again by these new lanes, and that the old ones commit no more. */
  rewind(lanes: readonly Lane[]): void {
    this.current = lanes;
    this.areNamed = true;
    for (const listener of this.onRewind) listener();
  }

  single(behaviour: Omit<Lane, 'of'>): Lane {
    const lane = { ...behaviour, of: this };
    this.rewind([lane]);
    return lane;
  }

  watch(isAhead: (lane: Lane) => boolean, onRewind: () => void): void {
    this.watchers.add(isAhead);
    this.onRewind.add(onRewind);
  }

  /** Calls `forget` on each rewind that has a stage with windows count afresh. */
  onRecount(forget: () => void): void {
    this.onRewind.add(() => this.watchers.size > 0 && forget());
  }
}
