// Everything here is public and stays. test/library.test.ts checks that.

export { capture } from './sources/capture.js';
export { collection } from './sources/collection.js';
export { csvSource } from './sources/csv.js';
export { dht } from './sources/dht.js';
export { friends } from './sources/friends.js';
export { httpSource } from './sources/http.js';
export { jsonlSource } from './sources/jsonl.js';
export { kafkaSource } from './sources/kafka.js';
export { linesSource } from './sources/lines.js';
export { lookedAt } from './sources/looked-at.js';
export { magnets } from './sources/magnets.js';
export { parquetSource } from './sources/parquet.js';
export { searchSource } from './sources/search.js';
export { sqlSource } from './sources/sql.js';
export { torrentFiles } from './sources/torrent-files.js';
export { torrentsSource } from './sources/torrents.js';
export { webhook } from './sources/webhook.js';

export { aggregate } from './operators/aggregate.js';
export { block } from './operators/block.js';
export { convert } from './operators/convert.js';
export { dedupe } from './operators/dedupe.js';
export { explode } from './operators/explode.js';
export { filterEvents } from './operators/filter.js';
export { lookup } from './operators/lookup.js';
export { mapFields } from './operators/map.js';
export { rateLimit } from './operators/rate-limit.js';
export { resolve } from './operators/resolve.js';
// RxJS has a `sample` of its own, as it has a `filter`.
export { sample as sampleEvents } from './operators/sample.js';
export { scrape } from './operators/scrape.js';
export { select } from './operators/select.js';
export { tokenize } from './operators/tokenize.js';

export { clickhouse } from './sinks/clickhouse.js';
export { httpSink } from './sinks/http.js';
export { jsonlSink } from './sinks/jsonl.js';
export { kafkaSink } from './sinks/kafka.js';

export { fanIn, fanOut } from './engine/branches.js';
export { keepIf, transform } from './engine/transform.js';
export { withHolds } from './engine/flow.js';
export { mapAsync, type MapAsyncOptions } from './engine/map-async.js';
export { runPipeline, type PipelineOptions, type StageCounts } from './run-pipeline.js';
export { batch, type BatchingOptions } from './engine/batch.js';
export { hold, holdPosition, type Hold } from './engine/hold.js';

export { fetchPage, type PageOptions } from './services/pages.js';
export { openPosition, type Position } from './services/position.js';
export { queryStore } from './services/store.js';

export { z } from 'zod';
export { defineOperator, defineSink, defineSource } from './engine/component.js';
export { defineEvent, type EventOf, type Events } from './engine/event.js';
export { RejectedError, UnavailableError, WeirError } from './base/errors.js';
export { stringifyJson } from './base/json.js';
export { byteSize, duration, rate } from './base/quantities.js';
export { secret, type Secret } from './base/secret.js';
export type { Log } from './base/log.js';
export type { Writer } from './engine/sink.js';
export type { Outlet } from './engine/source.js';
export type { Stage } from './engine/stage.js';

export { fromJson, toJson } from './events/index.js';
export type {
  Friendship,
  DhtMessage,
  Magnet,
  Row,
  Sighting,
  StoredTorrent,
  Swarm,
  TokenizedTorrent,
  Torrent,
  Traffic,
  User,
  WeirEvent,
} from './events/index.js';
