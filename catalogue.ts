import type { Catalogue } from './engine/listing.js';
import './events/index.js';

/** The components that a pipeline can name without a plug-in. */
export const catalogue: Catalogue = [
  { role: 'source', name: 'capture', load: async () => (await import('./sources/capture.js')).capture },
  { role: 'source', name: 'collection', load: async () => (await import('./sources/collection.js')).collection },
  { role: 'source', name: 'dht', load: async () => (await import('./sources/dht.js')).dht },
  { role: 'source', name: 'friends', load: async () => (await import('./sources/friends.js')).friends },
  { role: 'source', name: 'http', load: async () => (await import('./sources/http.js')).httpSource },
  { role: 'source', name: 'jsonl', load: async () => (await import('./sources/jsonl.js')).jsonlSource },
  { role: 'source', name: 'kafka', load: async () => (await import('./sources/kafka.js')).kafkaSource },
  { role: 'source', name: 'looked-at', load: async () => (await import('./sources/looked-at.js')).lookedAt },
  { role: 'source', name: 'magnets', load: async () => (await import('./sources/magnets.js')).magnets },
  { role: 'source', name: 'search', load: async () => (await import('./sources/search.js')).searchSource },
  {
    role: 'source',
    name: 'torrent-files',
    load: async () => (await import('./sources/torrent-files.js')).torrentFiles,
  },
  { role: 'operator', name: 'block', load: async () => (await import('./operators/block.js')).block },
  { role: 'operator', name: 'dedupe', load: async () => (await import('./operators/dedupe.js')).dedupe },
  { role: 'operator', name: 'filter', load: async () => (await import('./operators/filter.js')).filterEvents },
  { role: 'operator', name: 'lookup', load: async () => (await import('./operators/lookup.js')).lookup },
  { role: 'operator', name: 'aggregate', load: async () => (await import('./operators/aggregate.js')).aggregate },
  { role: 'operator', name: 'map', load: async () => (await import('./operators/map.js')).mapFields },
  { role: 'operator', name: 'rate-limit', load: async () => (await import('./operators/rate-limit.js')).rateLimit },
  { role: 'operator', name: 'resolve', load: async () => (await import('./operators/resolve.js')).resolve },
  { role: 'operator', name: 'sample', load: async () => (await import('./operators/sample.js')).sample },
  { role: 'operator', name: 'scrape', load: async () => (await import('./operators/scrape.js')).scrape },
  { role: 'operator', name: 'select', load: async () => (await import('./operators/select.js')).select },
  { role: 'operator', name: 'tokenize', load: async () => (await import('./operators/tokenize.js')).tokenize },
  { role: 'sink', name: 'clickhouse', load: async () => (await import('./sinks/clickhouse.js')).clickhouse },
  { role: 'sink', name: 'http', load: async () => (await import('./sinks/http.js')).httpSink },
  { role: 'sink', name: 'jsonl', load: async () => (await import('./sinks/jsonl.js')).jsonlSink },
  { role: 'sink', name: 'kafka', load: async () => (await import('./sinks/kafka.js')).kafkaSink },
];
