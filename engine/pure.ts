import type { WeirEvent } from './event.js';
import type { Pack } from './pack.js';

/** How a component says that its work depends on nothing but its options and its input, so that any thread can do it. */
export interface Pure<Options, Work> {
  /** The `import.meta.url` of the file that exports the component. */
  module: string;
  /** Nothing for options with which it is not pure. */
  work(options: Options): Work | undefined;
  /** The reason under which an operator's drops are counted. */
  dropsAs?: string;
}

/** A source's work: the events in a piece of its input. It throws if there is more to tell than those. */
export type Decode<Piece = never> = (piece: Piece) => WeirEvent[];
/** An operator's work. Nothing drops the event. */
export type Change = (event: WeirEvent) => WeirEvent | undefined;
/** A sink's work: the content of a pack, which its writer's `packing` takes. */
export type Encode = (events: readonly WeirEvent[]) => string;

/** What has become of a piece of input in a stretch. */
export interface Passed {
  /** How many events the source and each operator gave. */
  counts: number[];
  pack: Pack;
  bytes: number;
}

/** A stream that is pure from its source's decoding to its sink's encoding, as the source sees it. */
export interface Stretch {
  /** Whether nobody needs to see the events: no tap, and no stage that still looks for a field. */
  readonly isOpen: boolean;
  /** Gives nothing if the piece must pass as events. Only the main thread has the dead letters and the stages' state. */
  pass(piece: unknown): Promise<Passed | undefined>;
  /** Counts for the operators, and gives the sink its pack. Call it under a ticket. */
  arrive(passed: Passed): void;
}
