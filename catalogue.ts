import type { Component } from './engine/component.js';
import './events/index.js';
import { capture } from './sources/capture.js';
import { collection } from './sources/collection.js';
import { dht } from './sources/dht.js';
import { friends } from './sources/friends.js';
import { httpSource } from './sources/http.js';
import { jsonlSource } from './sources/jsonl.js';
import { kafkaSource } from './sources/kafka.js';
import { lookedAt } from './sources/looked-at.js';
import { magnets } from './sources/magnets.js';
import { searchSource } from './sources/search.js';
import { torrentFiles } from './sources/torrent-files.js';
import { aggregate } from './operators/aggregate.js';
import { block } from './operators/block.js';
import { dedupe } from './operators/dedupe.js';
import { filterEvents } from './operators/filter.js';
import { lookup } from './operators/lookup.js';
import { mapFields } from './operators/map.js';
import { rateLimit } from './operators/rate-limit.js';
import { resolve } from './operators/resolve.js';
import { sample } from './operators/sample.js';
import { scrape } from './operators/scrape.js';
import { select } from './operators/select.js';
import { tokenize } from './operators/tokenize.js';
import { clickhouse } from './sinks/clickhouse.js';
import { httpSink } from './sinks/http.js';
import { jsonlSink } from './sinks/jsonl.js';
import { kafkaSink } from './sinks/kafka.js';

/** The components that a pipeline can name without a plug-in. */
export const catalogue: readonly Component[] = [
  capture,
  collection,
  dht,
  friends,
  httpSource,
  jsonlSource,
  kafkaSource,
  lookedAt,
  magnets,
  searchSource,
  torrentFiles,
  block,
  dedupe,
  filterEvents,
  lookup,
  aggregate,
  mapFields,
  rateLimit,
  resolve,
  sample,
  scrape,
  select,
  tokenize,
  clickhouse,
  httpSink,
  jsonlSink,
  kafkaSink,
];
