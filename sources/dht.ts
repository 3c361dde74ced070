import { defineSource, type Narrowed } from '../engine/component.js';
import { UsageError } from '../base/errors.js';
import type { Sighting } from '../events/index.js';
import { every } from '../base/clock.js';
import type { Backlog } from '../services/dht-limits.js';
import { startNodes } from '../services/dht-nodes.js';
import { networkOptions, nodeOptions } from '../services/dht-options.js';
import { sharedDht } from '../services/dht.js';
import { peerKeyOf, peerKeyOption } from '../services/peer-key.js';
import { recorder } from '../services/recorder.js';
import { storeSpace } from '../services/store-space.js';
import { MessageMaker, messagesOption } from '../services/dht-events/message-maker.js';
import { fromOrigin } from '../services/dht-events/origin.js';
import { countLiveTraffic, trafficOption } from '../services/dht-events/traffic-counter.js';
import { IntervalsFile } from './dht/intervals-file.js';
import { LiveWire } from './dht/live-wire.js';
import { MemoryFile, SAVE_MEMORY_MS } from './dht/memory-file.js';
import { showStatus } from './dht/status.js';

const SAVE_INTERVALS_MS = 5000;

const source = defineSource({
  name: 'dht',
  summary: 'Joins the BitTorrent DHT and gives a sighting for each hash that is asked for, announced or sampled.',
  delivery:
    'Live: it never waits, so a full queue further on sheds its events and counts them. What passes while it is stopped is not seen.',
  gives: ['sighting', 'traffic', 'message'],
  givesWith: ({ traffic, messages }) => [
    'sighting' as const,
    ...(traffic ? ['traffic' as const] : []),
    ...(messages ? ['message' as const] : []),
  ],
  records: 'packets',
  options: {
    ...nodeOptions,
    ...networkOptions,
    peer_key: peerKeyOption,
    traffic: trafficOption,
    messages: messagesOption,
  },
  example: { port: 6881, nodes: 8 },
  check: ({ port, nodes }) =>
    port + nodes > 65536 ? [{ path: ['port'], message: `${nodes} nodes from ${port} on would pass port 65535` }] : [],
  async run(options, outlet, stage) {
    const { run } = stage;
    if (run.settings.offline) throw new UsageError(`${stage.id}: this run is offline, so it can't join the DHT`);
    const shared = await run.use(sharedDht);
    // Two sources would each spend the whole budget of an address, and be banned together.
    if ((shared.owner ??= stage) !== stage) {
      throw new UsageError(`${stage.id}: a pipeline has one dht source. Raise \`nodes\`, or take \`from\` its stream`);
    }
    const file = new MemoryFile(stage, options.bootstrap);
    const intervals = new IntervalsFile(stage);
    const budget = shared.budgetFor(options);
    const space = await run.use(storeSpace);
    // While the store is full the nodes go on answering, but ask for no samples.
    const backlog = (): Backlog | undefined => (space.isPaused ? { fullness: 1, cause: 'store' } : shared.backlog());
    const named = fromOrigin(run.settings.name, 'crawl');
    const crawled: Pick<typeof outlet, 'emit' | 'signal'> = {
      emit: (event) => outlet.emit(named(event)),
      signal: outlet.signal,
    };
    const traffic = options.traffic ? countLiveTraffic(crawled, run.clock) : undefined;
    try {
      const nodes = await shared.start(options, async () => {
        const key = await peerKeyOf(options.peer_key, run);
        const messages = options.messages ? new MessageMaker(key) : undefined;
        const record = (await run.use(recorder))?.tap();
        const wire = new LiveWire({ outlet: crawled, stage, peerKey: key, traffic, messages, record });
        const [memory, embargoes] = await Promise.all([file.load(), intervals.load()]);
        return startNodes(stage, options, { budget, wire, memory, embargoes, backlog });
      });
      const close = (): void => nodes.close();
      const save = (): Promise<void> => file.save(nodes.memory());
      const timers = [
        every(run.clock, SAVE_MEMORY_MS, () => void save()),
        every(run.clock, SAVE_INTERVALS_MS, () => void intervals.save()),
      ];
      try {
        outlet.signal.addEventListener('abort', close);
        if (outlet.signal.aborted) return;
        showStatus(nodes, stage);
        await Promise.all([save(), nodes.run()]);
      } finally {
        outlet.signal.removeEventListener('abort', close);
        for (const stop of timers) stop();
        close();
        await Promise.all([save(), intervals.save()]);
      }
    } finally {
      traffic?.close();
    }
  },
});

export const dht = source as Narrowed<typeof source, { traffic?: false; messages?: false }, Sighting>;
