import type { Run } from '../run.js';
import type { Stage } from '../stage.js';
import type { Inlet } from './inlet.js';

/** A whole run, or the inside of one of its operators. */
export class Scope {
  /** Inlets that subscribed to none of Weir's stages, and whose events have not yet shown what feeds them. */
  readonly unlinked = new Set<Inlet>();
  /** Where the run's sinks complete. */
  end: Inlet | undefined;

  constructor(
    readonly run: Run,
    /** The operator that answers for errors in here. */
    readonly host?: Stage,
  ) {}
}

export interface Subscribing {
  scope: Scope;
  /** What the components that are being subscribed to will feed. */
  inlet?: Inlet | undefined;
  /** The subscription replaces one that an event's error has ended. */
  isRecovery?: boolean | undefined;
}

let current: Subscribing | undefined;

/** Subscribing is synchronous, so a variable carries what it is for. */
export function subscribing(): Subscribing | undefined {
  return current;
}

export function within<Result>(context: Subscribing, subscribe: () => Result): Result {
  const outer = current;
  current = context;
  try {
    return subscribe();
  } finally {
    current = outer;
  }
}

/** The scope that a stage of `run` is being subscribed in. */
export function scopeIn(run: Run): Scope {
  return current?.scope.run === run ? current.scope : run.scope;
}
