import * as graph from './graph-tables.js';
import * as sighting from './sighting-tables.js';
import type { Contents, Table } from './table.js';
import * as torrent from './torrent-tables.js';

const local = (
  name: string,
  engine: string,
  key: string[],
  columns: Table['columns'],
  more?: Partial<Table>,
): Table => ({
  name,
  holds: 'local',
  engine,
  key,
  columns,
  ...more,
});

export const migrationsTable = local('_migrations', 'ReplacingMergeTree', ['version'], {
  version: 'UInt32',
  applied: "DateTime('UTC') DEFAULT now()",
});

const LOCAL_TABLES = [
  migrationsTable,
  // A random name for this store, which tells its origins from those of the same name elsewhere.
  local('_identity', 'MergeTree', ['made'], { made: 'DateTime64(6) DEFAULT now64(6)', id: 'String' }),
  // The runs whose rows may not be in the totals yet.
  local(
    '_writers',
    'ReplacingMergeTree(noted)',
    ['run'],
    { run: 'String', since: 'UInt64', noted: 'UInt64', is_settled: 'Bool' },
    { ttl: 'toDateTime(intDiv(noted, 1000)) + INTERVAL 30 DAY WHERE is_settled' },
  ),
  // The hashes that an eviction is removing. A round that is left here was cut short, and the next one finishes it.
  local('_evicting', 'MergeTree', ['hash'], { round: 'String', hash: 'String CODEC(ZSTD(1))' }, { partition: 'round' }),
  // Broken parts that a repair has dealt with. They stay on the disk, but are no longer warned of.
  local('_mended_parts', 'ReplacingMergeTree', ['table', 'name'], { table: 'String', name: 'String' }),
];

/** Each of Weir's tables, behind those that its rows vouch for. Rows are written and removed in this order. */
export const TABLES: readonly Table[] = [...LOCAL_TABLES, ...Object.values({ ...graph, ...sighting, ...torrent })].sort(
  (a, b) => (b.commitRank ?? 99) - (a.commitRank ?? 99),
);

export const tablesThatHold = (...contents: Contents[]): Table[] =>
  TABLES.filter(({ holds }) => contents.includes(holds));
