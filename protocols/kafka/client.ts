import { createRequire } from 'node:module';
import type { ConnectionOptions } from 'node:tls';
import type * as KafkaJs from 'kafkajs';
import { CODECS } from './codecs.js';
import { oauthBearer, type TokenSource } from './oauth.js';

export type Login =
  | { mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512'; username: string; password: string }
  | { mechanism: 'oauthbearer'; tokens: TokenSource; extensions: Record<string, string> };

export interface Cluster {
  brokers: readonly string[];
  tls?: ConnectionOptions | undefined;
  sasl?: Login | undefined;
}

export interface Client {
  library: typeof KafkaJs;
  kafka: KafkaJs.Kafka;
}

/** Enough to ride out a change of leader. A longer outage is the caller's to wait for, and to report. */
export const RETRY = { retries: 4, initialRetryTime: 100, maxRetryTime: 1000, factor: 0.2, multiplier: 2 };

const require = createRequire(import.meta.url);
let library: typeof KafkaJs | undefined;

/** The only place that loads kafkajs, and no type of it leaves this folder. `onError` gets what it would log. */
export function createClient({ brokers, tls, sasl }: Cluster, onError?: (message: string) => void): Client {
  library ??= loadLibrary();
  const kafka = new library.Kafka({
    clientId: 'weir',
    brokers: [...brokers],
    ssl: tls,
    sasl: sasl?.mechanism === 'oauthbearer' ? oauthBearer(sasl.tokens, sasl.extensions) : (sasl as KafkaJs.SASLOptions),
    connectionTimeout: 5000,
    authenticationTimeout: 10_000,
    requestTimeout: 30_000,
    retry: RETRY,
    logLevel: library.logLevel.ERROR,
    logCreator: () => (entry) => onError?.(entry.log.message),
  });
  return { library, kafka };
}

interface RequestQueue {
  pending: unknown[];
  scheduleCheckPendingRequests: (this: RequestQueue) => void;
}

function loadLibrary(): typeof KafkaJs {
  const loaded = require('kafkajs') as typeof KafkaJs;
  for (const [type, codec] of Object.entries(CODECS)) Object.assign(loaded.CompressionCodecs, { [type]: () => codec });
  // Left alone, each connection polls its empty queue every millisecond, with a negative delay that Node warns of.
  const { prototype } = require('kafkajs/src/network/requestQueue') as { prototype: RequestQueue };
  const schedule = prototype.scheduleCheckPendingRequests;
  prototype.scheduleCheckPendingRequests = function () {
    if (this.pending.length > 0) schedule.call(this);
  };
  return loaded;
}
