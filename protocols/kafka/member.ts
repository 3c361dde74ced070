import type { Admin, Consumer, EachBatchPayload, KafkaMessage } from 'kafkajs';
import { every, sleep, type Clock } from '../../base/clock.js';
import { assignerByTopic } from './assigner.js';
import { createClient, RETRY, type Cluster } from './client.js';
import { toFailure } from './failure.js';
import { Assembler, PART_HEADER, type Place } from './parts.js';
import type { Reader, Received } from './reader.js';
import type { TopicHistory } from './topic-history.js';
import { WindowKeeper } from './windows.js';

export interface MemberOptions {
  topic: string;
  group: string;
  /** Where a partition starts if the group has no offset for it. A number is milliseconds since 1970. */
  start: 'beginning' | 'end' | number;
  /** Ends once this member's partitions are read as far as they reached when it first connected. */
  stopAtEnd: boolean;
  sessionTimeout: number;
  /** Whether offsets are stored at all. */
  commits: boolean;
  history: TopicHistory;
}

const HEARTBEAT_MS = 1000;
const COMMIT_MS = 1000;
/** A rebalance refuses a few commits in a row, which is no news. */
const FAILED_COMMITS = { toReport: 5, betweenReports: 60 };
/** A partition that is passed over is fetched again at once. */
const PASS_OVER_MS = 10;
const MESSAGES_PER_TAKE = 500;
/** Compressed, so these are several times more in memory. A larger first batch is still fetched. */
const FETCH = { maxBytesPerPartition: 2 ** 18, maxBytes: 2 ** 21, maxWaitTimeInMs: 500 };

/** One member of a consumer group, from joining to leaving or the first failure. */
export class GroupMember {
  private readonly consumer: Consumer;
  private readonly admin: Admin;
  private readonly keeper: WindowKeeper;
  private readonly ending = new AbortController();
  private failure: Error | undefined;
  private assembler = this.newAssembler();
  private assigned: readonly number[] = [];
  private starts = new Map<number, number>();
  private ends = new Map<number, number>();
  /** Assigned partitions that are not yet read up to `ends`. */
  private unread = new Set<number>();
  private readonly uncommitted = new Map<number, number>();
  private readonly behind = new Map<number, number>();
  private positioning: Promise<void> = Promise.resolve();
  private committing: Promise<void> | undefined;
  private failedCommits = 0;
  private backPressure: Promise<void> | undefined;

  constructor(
    cluster: Cluster,
    private readonly options: MemberOptions,
    private readonly reader: Reader,
    private readonly clock: Clock,
  ) {
    const client = createClient(cluster, (message) => {
      if (message.startsWith('Offset out of range')) this.explainReset().catch((error: Error) => this.fail(error));
    });
    this.admin = client.kafka.admin();
    const fetchEnds = async (): Promise<Map<number, number>> =>
      byPartition(await this.admin.fetchTopicOffsets(options.topic));
    this.keeper = new WindowKeeper(reader.windows, fetchEnds, clock);
    this.consumer = client.kafka.consumer({
      ...FETCH,
      groupId: options.group,
      sessionTimeout: options.sessionTimeout,
      heartbeatInterval: HEARTBEAT_MS / 2,
      partitionAssigners: [assignerByTopic(client)],
      // A reader would create it with the broker's partitions and retention, before its writer could ask for others.
      allowAutoTopicCreation: false,
      retry: { ...RETRY, restartOnFailure: () => Promise.resolve(false) },
    });
  }

  /** Messages that this member's partitions held beyond its last fetch. */
  get lag(): number {
    return this.assigned.reduce((sum, partition) => sum + (this.behind.get(partition) ?? 0), 0);
  }

  async read(): Promise<void> {
    const { admin, consumer, reader, options } = this;
    const end = (): void => this.ending.abort();
    const ended = new Promise((resolve) => this.ending.signal.addEventListener('abort', resolve));
    reader.signal.addEventListener('abort', end);
    const stopCommitting = every(this.clock, COMMIT_MS, () => {
      void this.keeper.lookAtEnds();
      this.committing ??= this.commit()
        .catch((error: unknown) => this.noteFailedCommit(error))
        .finally(() => (this.committing = undefined));
    });
    try {
      await admin.connect();
      reader.onConnected();
      await this.join();
      await ended;
      if (this.failure) throw this.failure;
      consumer.pause([{ topic: options.topic }]);
      if (!reader.signal.aborted) await this.keeper.lookLast();
      await reader.settled();
      stopCommitting();
      await this.committing;
      await this.commit();
    } finally {
      end();
      stopCommitting();
      reader.signal.removeEventListener('abort', end);
      await Promise.allSettled([consumer.disconnect(), admin.disconnect()]);
    }
  }

  private async join(): Promise<void> {
    const { admin, consumer } = this;
    const { topic, start } = this.options;
    await consumer.connect();
    await consumer.subscribe({ topics: [topic], fromBeginning: true });
    const bounds = await admin.fetchTopicOffsets(topic);
    const starts =
      typeof start === 'number'
        ? await admin.fetchTopicOffsetsByTimestamp(topic, start)
        : bounds.map(({ partition, low, high }) => ({ partition, offset: start === 'end' ? high : low }));
    this.starts = byPartition(starts);
    this.ends = byPartition(bounds.filter(({ low, high }) => low !== high));
    consumer.on('consumer.crash', ({ payload }) => this.fail(payload.error));
    consumer.on('consumer.group_join', ({ payload }) => {
      // Fetching starts again from the committed offsets, which lie before any unfinished value.
      this.assembler = this.newAssembler();
      this.assigned = payload.memberAssignment[topic] ?? [];
      // Open windows are counted afresh from the committed offsets, so those must not move now.
      if (this.reader.windows.areInUse) this.uncommitted.clear();
      this.keeper.forgetPartitions();
      this.reader.onJoined(this.assigned);
      this.positioning = this.position(this.assigned).catch((error: Error) => this.fail(error));
    });
    // Unlike the batch handler, this also hears of batches that hold only transaction markers.
    consumer.on('consumer.end_batch_process', ({ payload }) => {
      this.behind.set(payload.partition, Number(payload.offsetLag));
      if (payload.batchSize > 0) return;
      void this.positioning.then(() => this.noteRead(payload.partition, Number(payload.lastOffset)));
    });
    await consumer.run({ autoCommit: false, eachBatchAutoResolve: false, eachBatch: (batch) => this.handle(batch) });
  }

  /** Moves partitions that the group has never read to their start, and stores that start. */
  private async position(partitions: readonly number[]): Promise<void> {
    const { topic, start, history } = this.options;
    await this.committing;
    const { offsets, notes } = await this.stored();
    if (partitions !== this.assigned) return;
    history.compare(offsets);
    for (const partition of partitions) {
      const first = this.starts.get(partition);
      if (first === undefined || (offsets.get(partition) ?? -1) >= 0) continue;
      offsets.set(partition, first);
      if (start === 'beginning') continue;
      this.consumer.seek({ topic, partition, offset: String(first) });
      if (!this.uncommitted.has(partition)) this.uncommitted.set(partition, first);
    }
    this.keeper.rewind(partitions, offsets, notes);
    this.unread = new Set(partitions.filter((one) => (offsets.get(one) ?? 0) < (this.ends.get(one) ?? 0)));
    if (this.options.stopAtEnd && this.unread.size === 0) this.ending.abort();
  }

  private async handle(payload: EachBatchPayload): Promise<void> {
    const { partition, messages } = payload.batch;
    await this.positioning;
    const { assigned, reader } = this;
    const starts = Array.from(
      { length: Math.ceil(messages.length / MESSAGES_PER_TAKE) },
      (_, n) => n * MESSAGES_PER_TAKE,
    );
    await Promise.all(starts.map(async (start) => reader.prepare?.(messages.slice(start, start + MESSAGES_PER_TAKE))));
    for (let start = 0; start < messages.length;) {
      await this.awaitBackPressure(payload);
      if (this.ending.signal.aborted || payload.isStale() || !payload.isRunning()) return;
      if (reader.windows.isAhead(partition)) return sleep(this.clock, PASS_OVER_MS);
      const slice = reader.windows.nextDelivery(partition, messages.slice(start, start + MESSAGES_PER_TAKE));
      start += slice.length;
      const last = slice.at(-1) as KafkaMessage;
      const received = slice.flatMap((message) => this.receive(partition, message) ?? []);
      const resume = this.assembler.resumeOffset(placeOf(partition, last));
      const taking = reader.take(partition, received, () => {
        if (assigned === this.assigned || !reader.windows.areInUse) this.uncommitted.set(partition, resume);
      });
      this.backPressure = taking.catch((error: Error) => this.fail(error));
      payload.resolveOffset(last.offset);
    }
    this.noteRead(partition, Number(payload.batch.lastOffset()));
  }

  /** Nothing is fetched meanwhile. In a rebalance the heartbeat throws, and kafkajs joins again without waiting for the reader. */
  private async awaitBackPressure(payload: EachBatchPayload): Promise<void> {
    const eased = new AbortController();
    void Promise.resolve(this.backPressure).then(() => eased.abort());
    do {
      await payload.heartbeat();
      await sleep(this.clock, HEARTBEAT_MS, eased.signal);
    } while (!eased.signal.aborted && !this.ending.signal.aborted);
  }

  private receive(partition: number, message: KafkaMessage): Received | undefined {
    const { offset, value } = message;
    const header = message.headers?.[PART_HEADER]?.toString();
    if (header === undefined || !value) return message;
    try {
      const whole = this.assembler.add({ value, header }, placeOf(partition, message));
      return whole && { ...message, value: whole };
    } catch (error) {
      return { offset, value, damage: (error as Error).message };
    }
  }

  private noteRead(partition: number, offset: number): void {
    this.keeper.noteRead(partition, offset);
    if (offset + 1 < (this.ends.get(partition) ?? 0) || !this.unread.delete(partition)) return;
    if (this.options.stopAtEnd && this.unread.size === 0) this.ending.abort();
  }

  private async commit(): Promise<void> {
    const { topic, commits, history } = this.options;
    const { uncommitted } = this;
    // Kafka would take an offset for a partition that has gone to another member, and set that member back.
    for (const partition of uncommitted.keys()) if (!this.assigned.includes(partition)) uncommitted.delete(partition);
    const due = [...uncommitted];
    const commit = this.keeper.commitOf(topic, due);
    if (commit.length === 0 || !commits) return;
    const stored = (await this.stored()).offsets;
    try {
      // A new topic that is already longer than the old one is fetched without any error, from the old offset on.
      history.compare(stored);
    } catch (error) {
      return this.fail(error as Error);
    }
    if (this.failure) return;
    await this.consumer.commitOffsets(commit);
    this.keeper.noteStored(commit);
    for (const [partition, offset] of due) {
      history.noteStored(partition);
      if (uncommitted.get(partition) === offset) uncommitted.delete(partition);
    }
    if (this.failedCommits >= FAILED_COMMITS.toReport) this.reader.onCommitTrouble();
    this.failedCommits = 0;
  }

  /** The commit is tried again. If the broker is gone, the fetch finds out. */
  private noteFailedCommit(error: unknown): void {
    if (++this.failedCommits % FAILED_COMMITS.betweenReports !== FAILED_COMMITS.toReport) return;
    this.reader.onCommitTrouble(toFailure(error).message);
  }

  private async stored(): Promise<{ offsets: Map<number, number>; notes: Map<number, string | null> }> {
    const [stored] = await this.admin.fetchOffsets({ groupId: this.options.group, topics: [this.options.topic] });
    const partitions = stored?.partitions ?? [];
    return { offsets: byPartition(partitions), notes: new Map(partitions.map((one) => [one.partition, one.metadata])) };
  }

  /** The group's offset is not in the topic. Where retention has deleted nothing, it must lie past the end. */
  private async explainReset(): Promise<void> {
    const bounds = await this.admin.fetchTopicOffsets(this.options.topic);
    if (bounds.some(({ low }) => Number(low) > 0)) this.reader.onExpired();
    else if (!this.failure) throw this.options.history.startOver();
  }

  private fail(error: Error): void {
    this.failure ??= error;
    this.ending.abort();
  }

  private newAssembler(): Assembler {
    return new Assembler((first) => this.reader.onUnfinished(first));
  }
}

function placeOf(partition: number, { offset, timestamp }: KafkaMessage): Place {
  return { partition, offset: Number(offset), timestamp: Number(timestamp) };
}

function byPartition(offsets: readonly { partition: number; offset: string }[]): Map<number, number> {
  return new Map(offsets.map(({ partition, offset }) => [partition, Number(offset)]));
}
