import type { Definition } from './component.js';
import type { Overrides } from './config/parameters.js';
import type { EventType } from './event.js';

export interface Step {
  definition: Definition;
  /** As the definition's schema has parsed them. */
  options: object;
  /** Its stage's id, in a plan that was made of another's steps. Default: `stream/component`. */
  id?: string;
  secretParams?: string[];
  /** The files that its options name as input, each with its place in the pipeline. */
  inputFiles?: { path: string; at: { line: number; column: number } }[];
}

export interface StreamPlan {
  name: string;
  source?: Step | undefined;
  from: string[];
  /** The types that the stream keeps of what its source or inputs give. Default: all. */
  only?: EventType[] | undefined;
  operators: Step[];
  sinks: Step[];
}

/** A checked pipeline, ready to run. Each stream stands after those that it takes from. */
export interface Plan {
  name: string;
  file: string;
  streams: StreamPlan[];
  keepAddresses: boolean;
  restartsPerHour: number;
  /** The parameters that went into an option that may hold a secret. */
  secretParams: string[];
  /** What the command loaded it from, so that a later one can load it again. Of secrets it has only the names. */
  loadedFrom?: { pipeline: string; params: Overrides; withheld: string[] };
}
