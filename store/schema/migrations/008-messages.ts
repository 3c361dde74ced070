import type { Migration } from '../migrate.js';

/** The first `bytes` of two IDs agree. Chance gives four bytes once in 4 billion pairs. */
const startAlike = (a: string, b: string, bytes: number): string =>
  `(${b} != '' AND left(${a}, ${bytes}) = left(${b}, ${bytes}))`;

export const messagesMigration: Migration = {
  version: 8,
  statements: [
    // In order of time, a reply lies near its query, so what the two share is compressed away. IDs are bytes, not hex.
    // Of two readings of one reply, the one that also saw its query is kept.
    `CREATE TABLE IF NOT EXISTS _messages (
      time DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
      id UInt32 CODEC(NONE),
      type LowCardinality(String) CODEC(ZSTD(1)),
      method LowCardinality(String) CODEC(ZSTD(1)),
      target String CODEC(ZSTD(1)),
      is_answer UInt8 CODEC(ZSTD(1)),
      round_trip UInt32 CODEC(ZSTD(1)),
      direction LowCardinality(String) CODEC(ZSTD(1)),
      family LowCardinality(String) CODEC(ZSTD(1)),
      node_id String CODEC(ZSTD(1)),
      peer FixedString(8) CODEC(ZSTD(1)),
      subnet FixedString(8) CODEC(ZSTD(1)),
      to_peer FixedString(8) CODEC(ZSTD(1)),
      client LowCardinality(String) CODEC(ZSTD(1)),
      version LowCardinality(String) CODEC(ZSTD(1)),
      nodes Array(FixedString(4)) CODEC(ZSTD(1)),
      nodes6 Array(FixedString(4)) CODEC(ZSTD(1)),
      peers UInt16 CODEC(ZSTD(1)),
      samples UInt16 CODEC(ZSTD(1)),
      sample_bits UInt8 CODEC(ZSTD(1)),
      error_code UInt16 CODEC(ZSTD(1)),
      address String CODEC(ZSTD(1)),
      port UInt16 CODEC(ZSTD(1))
    ) ENGINE = ReplacingMergeTree(is_answer) PARTITION BY toDate(time) ORDER BY (time, id)
      SETTINGS merge_selector_base = 12`,

    `CREATE OR REPLACE VIEW dht_messages AS
      SELECT time, type, method, lower(hex(m.node_id)) AS node_id, lower(hex(m.peer)) AS peer,
        lower(hex(m.target)) AS target, client, version, lower(hex(m.subnet)) AS subnet,
        lower(hex(m.to_peer)) AS to_peer, direction, family, if(is_answer, round_trip / 1000, NULL) AS round_trip_ms,
        arrayMap(prefix -> lower(hex(prefix)), m.nodes) AS nodes,
        arrayMap(prefix -> lower(hex(prefix)), m.nodes6) AS nodes6,
        peers, samples, sample_bits, error_code, address, port
      FROM _messages AS m FINAL
      SETTINGS do_not_merge_across_partitions_select_final = 1`,

    // The reasons for each threshold are in docs/messages.md.
    `CREATE OR REPLACE VIEW dht_nodes AS
      WITH (SELECT medianExact(sample_bits) FROM _messages FINAL WHERE samples >= 5) AS usual_sample_bits
      SELECT lower(hex(n.peer)) AS peer, lower(hex(n.node_id)) AS node_id, first_seen, last_seen,
        multiIf(
          is_own, '',
          namings > 0 AND 2 * false_namings > namings, 'invented nodes',
          usual_sample_bits >= 6 AND 2 * best_sample_bits < usual_sample_bits, 'invented samples',
          is_on_hash OR (is_on_target AND countIf(is_on_target) OVER (PARTITION BY n.peer) >= 3), 'ID follows the target',
          count() OVER (PARTITION BY n.peer, toDate(first_seen)) >= 10, 'many IDs on its address',
          countIf(NOT is_own) OVER (PARTITION BY n.subnet, toDate(first_seen)) >= 100, 'many IDs in its subnet',
          ''
        ) AS suspect,
        lower(hex(n.subnet)) AS subnet, n.family AS family, software.1 AS client, software.2 AS version, queries, replies, is_own
      FROM (
        SELECT peer, node_id, subnet, family, min(time) AS first_seen, max(time) AS last_seen,
          argMax((toString(client), toString(version)), time) AS software,
          countIf(type = 'query') AS queries, countIf(type = 'reply') AS replies, max(direction = 'out') AS is_own,
          countIf(target != '' AND length(nodes) + length(nodes6) >= 4) AS namings,
          countIf(target != '' AND length(nodes) + length(nodes6) >= 4
            AND arrayAll(prefix -> prefix = toFixedString(left(target, 4), 4), arrayConcat(nodes, nodes6))) AS false_namings,
          maxOrNullIf(sample_bits, samples >= 5) AS best_sample_bits,
          max(type = 'reply' AND ${startAlike('node_id', 'target', 4)}) AS is_on_target,
          max(type = 'reply' AND method = 'get_peers' AND ${startAlike('node_id', 'target', 6)}) AS is_on_hash
        FROM _messages FINAL WHERE node_id != ''
        GROUP BY peer, node_id, subnet, family
      ) AS n
      SETTINGS do_not_merge_across_partitions_select_final = 1`,
  ],
};
