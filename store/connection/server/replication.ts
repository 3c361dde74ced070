// A database that keeps its own replicas: the Replicated engine with Keeper, or ClickHouse Cloud.

import type { Settings } from './http.js';

export interface Replication {
  /** In ClickHouse Cloud all servers read one copy. */
  replicas: number | 'shared';
}

/** The database gives each table its path in Keeper, so the engines take no more arguments. Cloud makes them Shared. */
export function forReplicas(sql: string): string {
  if (/^\s*CREATE (OR REPLACE )?TABLE/i.test(sql))
    return sql.replace(/\bENGINE = (?!Replicated|Shared)(\w*MergeTree)\b/, 'ENGINE = Replicated$1');
  return sql.replace(/\bmutations_sync = 1(\s*)$/, 'mutations_sync = 2$1');
}

/** A write ends when every replica has it, since the next statement may read any of them. */
export function replicationSettings({ replicas }: Replication): Settings {
  return {
    ...(replicas === 'shared' ? { select_sequential_consistency: 1 } : { insert_quorum: replicas }),
    // Rows that were removed must be taken when they come again.
    deduplicate_insert: 'disable',
    // Weir's deletions have subqueries.
    allow_nondeterministic_mutations: 1,
    alter_sync: 2,
    // A replica that is catching up would give short answers.
    max_replica_delay_for_distributed_queries: 5,
    fallback_to_stale_replicas_for_distributed_queries: 0,
  };
}

/** Each shard gets a database of its own in Keeper, so that a migration's statements stay within one shard. */
export const replicatedDatabase = (database: string, cluster: string): string =>
  `CREATE DATABASE IF NOT EXISTS \`${database}\` ON CLUSTER \`${cluster}\`
   ENGINE = Replicated('/clickhouse/databases/${cluster}/${database}/{shard}', '{shard}', '{replica}')`;
