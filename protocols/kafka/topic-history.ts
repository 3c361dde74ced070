import { KafkaFailure } from './failure.js';

const NO_OFFSET = -1;

/**
 * What a reader knows of its topic, kept from one member to the next. kafkajs can't ask for a topic's ID, but Kafka
 * forgets a group's offsets with their topic, and that tells a new topic from the old one of its name.
 */
export class TopicHistory {
  /** Every message of a new topic is unread, wherever a new group would start. */
  wasRecreated = false;
  private readonly withOffset = new Set<number>();

  noteStored(partition: number): void {
    this.withOffset.add(partition);
  }

  /** Throws if the group has lost an offset that it had. */
  compare(offsets: ReadonlyMap<number, number>): void {
    for (const [partition, offset] of offsets) {
      if (offset >= 0) this.noteStored(partition);
      else if (offset === NO_OFFSET && this.withOffset.has(partition)) throw this.startOver();
    }
  }

  /** Gives the failure that ends this member. The next one reads from the beginning. */
  startOver(): KafkaFailure {
    this.wasRecreated = true;
    this.withOffset.clear();
    const cause = 'it was deleted and created again, or lost its newest messages';
    return new KafkaFailure(`${cause}. What was unread is gone, and it is now read from its beginning`, true);
  }
}
