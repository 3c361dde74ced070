import type { TopicPartitionOffsetAndMetadata } from 'kafkajs';
import type { Clock } from '../../base/clock.js';

/** What a member must know of a reader that sorts messages into windows of time. */
export interface Windows {
  readonly areInUse: boolean;
  /** Reading starts from the committed offsets, each with the note that was stored beside it. */
  rewind(notes: ReadonlyMap<number, string | null>, isCaughtUp: (partition: number) => boolean): void;
  /** As many of the messages as to deliver at once: either all had been read when the note was written, or none. */
  nextDelivery<Message extends { offset: string }>(partition: number, messages: Message[]): Message[];
  noteFor(partition: number): string | null;
  /** Whether a partition should wait for the others, since the reader has too much in hand. */
  isAhead(partition: number): boolean;
}

type Offsets = ReadonlyMap<number, number>;

/** Older news of where a partition ends says too little about now. */
const FRESH_MS = 3000;

/** Keeps `windows` told of a member's partitions, and adds their notes to its commits. */
export class WindowKeeper {
  private committed = new Map<number, number>();
  private notes = new Map<number, string | null>();
  /** For each partition, the offset that comes next. */
  private reached = new Map<number, number>();
  private looks: { time: number; ends: Offsets }[] = [];
  private looking: Promise<void> | undefined;

  constructor(
    private readonly windows: Windows,
    private readonly fetchEnds: () => Promise<Offsets>,
    private readonly clock: Clock,
  ) {}

  rewind(partitions: readonly number[], offsets: Offsets, notes: ReadonlyMap<number, string | null>): void {
    this.committed = new Map(partitions.map((partition) => [partition, offsets.get(partition) ?? -1]));
    this.reached = new Map(this.committed);
    this.notes = new Map(partitions.map((partition) => [partition, notes.get(partition) || null]));
    this.windows.rewind(this.notes, (partition) => this.isCaughtUp(partition));
  }

  noteRead(partition: number, offset: number): void {
    this.reached.set(partition, offset + 1);
  }

  /**
   * What to commit: the offsets that are due, with their notes. A window spans the partitions, so its note goes to all
   * of them at once, also to those whose offsets stand still.
   */
  commitOf(topic: string, due: readonly [number, number][]): TopicPartitionOffsetAndMetadata[] {
    const { windows, committed, notes } = this;
    for (const [partition, offset] of due) committed.set(partition, offset);
    const all = [...committed].filter(([, offset]) => offset >= 0);
    const hasNews = due.length > 0 || all.some(([partition]) => windows.noteFor(partition) !== notes.get(partition));
    return (windows.areInUse && hasNews ? all : due).map(([partition, offset]) => ({
      topic,
      partition,
      offset: String(offset),
      metadata: windows.noteFor(partition),
    }));
  }

  noteStored(commit: readonly TopicPartitionOffsetAndMetadata[]): void {
    for (const { partition, metadata = null } of commit) this.notes.set(partition, metadata);
  }

  /** In a rebalance, until `rewind`. */
  forgetPartitions(): void {
    this.committed.clear();
  }

  /** Asks where the partitions end, since a fetch says nothing of one that has no messages. Without news, none is caught up. */
  async lookAtEnds(): Promise<void> {
    if (!this.windows.areInUse) return;
    const time = this.clock.now();
    await (this.looking ??= this.fetchEnds()
      .then((ends) => void (this.looks = [...this.freshLooks(), { time, ends }]))
      .catch(() => undefined)
      .finally(() => (this.looking = undefined)));
  }

  /** When reading has ended, only the ends as they are now count. */
  async lookLast(): Promise<void> {
    await this.looking;
    this.looks = [];
    await this.lookAtEnds();
  }

  private isCaughtUp(partition: number): boolean {
    const reached = this.reached.get(partition) ?? -1;
    return this.freshLooks().some(({ ends }) => reached >= (ends.get(partition) ?? Infinity));
  }

  private freshLooks(): WindowKeeper['looks'] {
    return this.looks.filter(({ time }) => this.clock.now() - time <= FRESH_MS);
  }
}
