import { expect, it } from 'vitest';
import { withinRun } from '../../engine/run.js';
import { defineSink, defineSource } from '../../engine/component.js';
import { kafkaSink } from '../../sinks/kafka.js';
import { kafkaSource } from '../../sources/kafka.js';
import { testRun } from '../support/engine.js';
import { sighting } from '../support/events.js';
import { atEnd, scratch } from '../support/scratch.js';
import { describeWithServers, range } from '../support/servers.js';
import { kafkaCluster } from '../support/servers/kafka.mjs';

describeWithServers('three Kafka brokers', () => {
  it('lose no event when the leader is killed under a writer and a reader', { timeout: 600_000 }, async () => {
    const cluster = await kafkaCluster(scratch());
    atEnd(() => Promise.all(cluster.map((broker) => broker.stop())));
    await Promise.all(cluster.map((broker) => broker.start()));
    const [topic, patience] = ['events', { timeout: 180_000 }];
    const at = { brokers: cluster.map(({ address }) => address), topic };
    const [writing, reading] = [testRun(), testRun()];
    atEnd(() => [writing, reading].forEach((run) => run.stop()));

    let [committed, isEnough] = [0, false];
    const numbers = defineSource({
      name: 'numbers',
      options: {},
      async run(_, outlet) {
        for (; !isEnough; committed += 50) {
          const events = range(50, committed).map((n) => sighting(n));
          await new Promise((commit) => outlet.deliver(events, commit));
        }
      },
    });
    const sink = kafkaSink({ ...at, batch_time: '50ms', create: { partitions: 3, replicas: 3 } });
    const written = withinRun(writing, () => writing.execute(numbers().pipe(sink)));
    await expect.poll(() => committed, patience).toBeGreaterThan(0);

    const ids = new Set();
    const write = async (events) => events.forEach(({ id }) => ids.add(id));
    const collect = defineSink({ name: 'collect', options: {}, open: () => ({ write }) });
    const source = kafkaSource({ ...at, group: 'readers', session_timeout: '10s' });
    const read = withinRun(reading, () => reading.execute(source.pipe(collect())));
    await expect.poll(() => ids.size, patience).toBeGreaterThan(0);

    const leaderAt = async (broker) => {
      const { topics } = await broker.admin((admin) => admin.fetchTopicMetadata({ topics: [topic] }));
      return topics[0].partitions.find(({ partitionId }) => partitionId === 0).leader;
    };
    const leader = await leaderAt(cluster[0]);
    await cluster[leader - 1].stop('SIGKILL');
    const before = committed;
    await expect.poll(() => committed, patience).toBeGreaterThan(before + 500);
    expect(await leaderAt(cluster[leader % 3])).not.toBe(leader);

    isEnough = true;
    await written;
    await expect.poll(() => ids.size, patience).toBe(committed);
    expect(reading.logged.join('\n')).not.toContain('created again');
    reading.stop();
    await read;
  });
});
