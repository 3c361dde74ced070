import { selectRows, type Connection } from '../connection/connection.js';

export interface FriendshipChange {
  user: string;
  friend: string;
  change: 'added' | 'removed';
  time: string;
}

/** A site's latest changes, the newest first. With a name, only those in which that user has a part. */
export function latestChanges(
  connection: Connection,
  { site, name = '', limit }: { site: string; name?: string; limit: number },
): Promise<FriendshipChange[]> {
  return selectRows(connection, {
    sql: `SELECT user, friend, change, time FROM friendship_changes
          WHERE site = {site:String} AND ({name:String} = '' OR lowerUTF8({name:String}) IN (lowerUTF8(user), lowerUTF8(friend)))
          ORDER BY time DESC, user, friend LIMIT {limit:UInt32}`,
    params: { site, name, limit },
    interactive: true,
  });
}
