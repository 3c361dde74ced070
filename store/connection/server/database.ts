import type { Greeter } from './greeter.js';

/**
 * Views that mark a database as part of a cluster, with its place as their comment. Each server gets `joining` before
 * its tables, and `member` once all servers have theirs. So a server that has neither, beside a member, lost its rows.
 */
export const MARKS = { joining: '_cluster_joining', member: '_cluster_member' } as const;

export interface DatabaseState {
  /** Empty if there is no such database. */
  engine: string;
  /** Such as `shard 1 of 2 of the cluster pond`. Empty without a mark. */
  place: string;
  isMember: boolean;
  hasStore: boolean;
}

export function describeDatabase(greeter: Greeter): Promise<DatabaseState> {
  return greeter.askRow({
    sql: `SELECT (SELECT any(engine) FROM system.databases WHERE name = {database:String}) AS engine,
            anyIf(comment, name != '_migrations') AS place, toBool(countIf(name = {member:String}) > 0) AS isMember,
            toBool(countIf(name = '_migrations') > 0) AS hasStore
          FROM system.tables
          WHERE database = {database:String} AND name IN ({joining:String}, {member:String}, '_migrations')`,
    params: { database: greeter.address.database, ...MARKS },
  });
}
