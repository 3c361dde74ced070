/** What a table holds decides its part in copying, retention and eviction. */
export type Contents =
  /** A row for each packet or slot of time, in a partition for each day. Retention drops them. */
  | 'raw'
  /** What is known of a hash once its raw rows are gone. It is evicted with the hash. */
  | 'activity'
  /** A part of each torrent. Only `storeTorrents` writes it, since two copies of a torrent have to be merged. */
  | 'torrent'
  /** Rows that are copied as they are, and never evicted. */
  | 'other'
  /** Notes on this store's own work, which would mislead another. */
  | 'local';

export interface Table {
  name: string;
  holds: Contents;
  /** Each column's type, with any default and codec. Columns named `origin` and `written` mean the same everywhere. */
  columns: Record<string, string>;
  /** Columns that are stored as bytes, and given and shown in hex. */
  hexColumns?: readonly string[];
  /** Rows that agree on the key are merged into one, in the way of the engine. */
  engine: string;
  key: readonly string[];
  /** Rows that agree on this must be on one server. Without it, each server needs the whole table. */
  shardKey?: string;
  /** The info-hash that a row is about, as SQL. A purge goes by it. */
  hash?: string;
  /** What its rows can be made again from. */
  derivedFrom?: 'torrents' | 'sightings';
  /** A row here says that its companions are stored in the tables of a higher rank, or of none. */
  commitRank?: number;
  partition?: string;
  indexes?: readonly string[];
  ttl?: string;
  settings?: Record<string, number>;
}

export function createStatement({ name, columns, engine, key, partition, indexes = [], ttl, settings }: Table): string {
  const parts = [...Object.entries(columns).map((column) => column.join(' ')), ...indexes.map((one) => `INDEX ${one}`)];
  const clauses = [
    partition && `PARTITION BY ${partition}`,
    `ORDER BY ${key.length > 1 ? `(${key.join(', ')})` : key.join()}`,
    ttl && `TTL ${ttl}`,
    settings &&
      `SETTINGS ${Object.entries(settings)
        .map((setting) => setting.join(' = '))
        .join(', ')}`,
  ];
  return `CREATE TABLE IF NOT EXISTS ${name} (${parts.join(', ')}) ENGINE = ${engine} ${clauses.filter(Boolean).join(' ')}`;
}

/** The columns that an insert fills. */
export function insertedColumns({ columns }: Table): string[] {
  return Object.keys(columns).filter((name) => !/ (MATERIALIZED|ALIAS)\s/.test(columns[name] ?? ''));
}

export const zstd = (type: string, level = 1): string => `${type} CODEC(ZSTD(${level}))`;
export const TEXT = zstd('String');
export const LABEL = 'LowCardinality(String)';
export const TIME = "DateTime64(6, 'UTC')";
export const least = (type: string): string => zstd(`SimpleAggregateFunction(min, ${type})`);
export const greatest = (type: string): string => zstd(`SimpleAggregateFunction(max, ${type})`);

/** Hashes are stored as hex text, so that a user's `WHERE infohash = '…'` can use the keys. ZSTD halves them again. */
export const BY_HASH = { shardKey: 'infohash', hash: 'infohash' } as const;
/** For tables in which scattered hashes are looked up. */
export const SMALL_GRANULES = { index_granularity: 256, min_compress_block_size: 4096 };
/** `written` is when a row came to this store, in milliseconds since 1970. The index finds what is new. */
export const WRITTEN_INDEX = 'written_index written TYPE minmax GRANULARITY 16';
