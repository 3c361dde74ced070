import { z } from 'zod';
import { Lanes, type Lane } from '../engine/lanes.js';
import type { Stage } from '../engine/stage.js';
import type { Windows } from '../protocols/kafka/windows.js';

/** `read_before` tells a late event from one that is read twice. A note without it leaves all in doubt. */
const noteSchema = z.object({
  stored_before: z.record(z.string(), z.int()),
  read_before: z.number().default(Infinity),
});

class Partition implements Lane {
  readonly storedBefore: Record<string, number>;
  /** Messages before this offset had been read when the note was written. */
  readonly readBefore: number;
  /** The offset after the last delivery. */
  reached = 0;
  private notedTimes: string;

  constructor(
    readonly of: Lanes,
    readonly isCaughtUp: () => boolean,
    private lastNote: string | null,
  ) {
    ({ stored_before: this.storedBefore, read_before: this.readBefore } = readNote(lastNote));
    this.notedTimes = JSON.stringify(this.storedBefore);
    if (this.notedTimes === '{}') this.lastNote = null;
  }

  get note(): string | null {
    const { storedBefore, readBefore, reached } = this;
    if (this.notedTimes === JSON.stringify(storedBefore)) return this.lastNote;
    this.notedTimes = JSON.stringify(storedBefore);
    const offset = Number.isFinite(readBefore) ? Math.max(readBefore, reached) : reached;
    return (this.lastNote = JSON.stringify({ stored_before: storedBefore, read_before: offset }));
  }

  isRepeating(): boolean {
    return this.reached <= this.readBefore;
  }
}

/** Makes a lane of each partition, and keeps its `storedBefore` in the note that Kafka stores with an offset. */
export class PartitionLanes implements Windows {
  private readonly lanes: Lanes;
  private byPartition = new Map<number, Partition>();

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
    this.byPartition = new Map(
      [...notes].map(([partition, note]) => [partition, new Partition(this.lanes, () => isCaughtUp(partition), note)]),
    );
    this.lanes.rewind([...this.byPartition.values()]);
  }

  nextDelivery<Message extends { offset: string }>(partition: number, messages: Message[]): Message[] {
    const lane = this.byPartition.get(partition);
    if (!lane) return messages;
    const firstNew = messages.findIndex(({ offset }) => Number(offset) >= lane.readBefore);
    const delivery = firstNew > 0 ? messages.slice(0, firstNew) : messages;
    lane.reached = Number(delivery.at(-1)?.offset) + 1;
    return delivery;
  }

  noteFor(partition: number): string | null {
    return this.byPartition.get(partition)?.note ?? null;
  }

  isAhead(partition: number): boolean {
    const lane = this.laneOf(partition);
    return lane !== undefined && this.lanes.isAhead(lane);
  }
}

function readNote(note: string | null): z.output<typeof noteSchema> {
  try {
    return noteSchema.parse(JSON.parse(note ?? ''));
  } catch {
    // There is none, or another program left it.
    return { stored_before: {}, read_before: 0 };
  }
}
