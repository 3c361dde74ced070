import type { Service } from '../engine/run.js';
import type { CaptureFile } from '../store/sightings/origins.js';

/** The captures that this run has read to their end. A sink notes them in its store, for the manifest of a data set. */
export const replayedFiles: Service<CaptureFile[]> = { open: () => [] };
