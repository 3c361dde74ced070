// What runs when the power goes: work.mjs FOLDER ROUND BATCHES MERGES [CLICKHOUSE_URL]. It prints each commit.
import { writeSync } from 'node:fs';
import { pipe } from 'rxjs';
import {
  clickhouse,
  defineSource,
  fanOut,
  jsonlSink,
  keepIf,
  queryStore,
  runPipeline,
  tokenize,
} from '../../dist/index.js';
import { eventsOf } from './events.mjs';

const [folder, round, batches, merges, url] = process.argv.slice(2);

const numbered = defineSource({
  name: 'numbered',
  summary: 'Gives numbered batches.',
  delivery: 'Prints each commit.',
  options: {},
  example: {},
  gives: ['torrent', 'sighting'],
  async run(_, outlet, stage) {
    for (let batch = 0; batch < Number(batches); batch++) {
      await new Promise((committed) => outlet.deliver(eventsOf(round, batch), committed));
      writeSync(1, `committed ${batch + 1}\n`);
      if (merges !== 'true') continue;
      const table = ['_search', '_torrents', '_sightings', '_seen'][batch % 4];
      await queryStore(stage, `OPTIMIZE TABLE ${table} FINAL`);
    }
  },
});

const only = (type) => keepIf((event) => event.type === type);
const soon = { batch_time: '10ms' };
const sinks = fanOut(
  pipe(only('torrent'), tokenize(), clickhouse(soon)),
  pipe(only('sighting'), clickhouse(soon)),
  pipe(only('torrent'), jsonlSink({ ...soon, path: `${folder}/round-${round}.jsonl` })),
);
await runPipeline(numbered().pipe(sinks), { data: `${folder}/data`, clickhouse: url });
