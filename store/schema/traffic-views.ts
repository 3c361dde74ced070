import { originName } from '../sightings/origins.js';

/** The first `bytes` of two IDs agree. Chance gives four bytes once in 4 billion pairs. */
const startAlike = (a: string, b: string, bytes: number): string =>
  `(${b} != '' AND left(${a}, ${bytes}) = left(${b}, ${bytes}))`;

/** The reasons for each threshold are in docs/messages.md. */
export const DHT_NODES = `WITH (SELECT medianExact(sample_bits) FROM _messages FINAL WHERE samples >= 5) AS usual_sample_bits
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
      ) AS n`;

const SORT = 'minute, method, direction, family, client';
const sum = (bySecond: string): string => `arraySum(mapValues(${bySecond}))`;

/** The minutes in which one packet may have been counted twice. */
const SHARED_MINUTES = `SELECT minute FROM _traffic GROUP BY minute
  HAVING uniqExact(observer, origin) > uniqExact(observer) OR (uniqExact(observer) > 1 AND max(notEmpty(marks)))`;

/** Observers that have marked the same packet stood in one place. The one that saw most speaks for them. */
const LEADERS = `
  SELECT minute, one.1 AS observer,
    arrayFirst(other -> notEmpty(arrayIntersect(other.2, one.2)), observers).1 AS leader
  FROM (
    SELECT minute, arraySort(one -> (-one.3, one.1), groupArray((observer, packets, total))) AS observers
    FROM (
      SELECT minute, observer, sum(${sum('by_second')}) AS total,
        arrayPushBack(groupUniqArrayArray(marks), reinterpretAsUInt64(reverse(unhex(left(observer, 12))))) AS packets
      FROM _traffic FINAL WHERE minute IN shared GROUP BY minute, observer
    ) GROUP BY minute
  ) ARRAY JOIN observers AS one`;

/** Of the counts from one place each second keeps the highest, and an origin gets what it added to those before it. */
export const DHT_TRAFFIC = `
  WITH shared AS (${SHARED_MINUTES})
  SELECT ${SORT}, sum(added) AS messages, ${originName('source')} AS origin FROM (
    SELECT ${SORT}, toString(origin) AS source, ${sum('by_second')} AS added FROM _traffic FINAL WHERE minute NOT IN shared
    UNION ALL
    SELECT ${SORT}, source, toUInt64(gain) FROM (
      SELECT ${SORT},
        arraySort(one -> (one.1, -${sum('one.3')}, one.2), groupArray((written, toString(origin), by_second))) AS counts,
        arrayMap(end -> ${sum("arrayReduce('maxMap', arraySlice(counts.3, 1, end))")}, arrayEnumerate(counts)) AS so_far
      FROM (SELECT * FROM _traffic FINAL WHERE minute IN shared) AS counted JOIN (${LEADERS}) AS leaders USING (minute, observer)
      GROUP BY ${SORT}, leader
    ) ARRAY JOIN counts.2 AS source, arrayPopFront(arrayDifference(arrayPushFront(so_far, 0))) AS gain WHERE gain > 0
  ) GROUP BY ${SORT}, origin`;
