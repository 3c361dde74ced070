import { z } from 'zod';
import { Lanes, type Lane } from '../engine/lanes.js';
import type { Stage } from '../engine/stage.js';
import type { Windows } from '../protocols/kafka/windows.js';

const noteSchema = z.object({ stored_before: z.record(z.string(), z.int()) });

/** Makes a lane of each partition, and keeps its `storedBefore` in the note that Kafka stores with an offset. */
export class PartitionLanes implements Windows {
  private readonly lanes: Lanes;
  private byPartition = new Map<number, Lane>();

  constructor(stage: Stage) {
    this.lanes = stage.lanes ??= new Lanes();
  }

  get areInUse(): boolean {
    return this.lanes.watchers.size > 0;
  }

  laneOf(partition: number): Lane | undefined {
    return this.byPartition.get(partition);
  }

  rewind(notes: ReadonlyMap<number, string | null>, isCaughtUp: (partition: number) => boolean): void {
    const laneFor = (partition: number, note: string | null): Lane => ({
      of: this.lanes,
      isCaughtUp: () => isCaughtUp(partition),
      storedBefore: readNote(note),
    });
    this.byPartition = new Map([...notes].map(([partition, note]) => [partition, laneFor(partition, note)]));
    this.lanes.rewind([...this.byPartition.values()]);
  }

  noteFor(partition: number): string | null {
    const times = this.laneOf(partition)?.storedBefore ?? {};
    return Object.keys(times).length > 0 ? JSON.stringify({ stored_before: times }) : null;
  }

  isAhead(partition: number): boolean {
    const lane = this.laneOf(partition);
    return lane !== undefined && this.lanes.isAhead(lane);
  }
}

function readNote(note: string | null): Record<string, number> {
  try {
    return noteSchema.parse(JSON.parse(note ?? '')).stored_before;
  } catch {
    // There is none, or another program left it.
    return {};
  }
}
