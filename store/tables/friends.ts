import type { Friendship, User } from '../../engine/events/index.js';
import { insertRows, type Connection } from '../connection.js';

export async function storeFriends(
  connection: Connection,
  users: readonly User[],
  friendships: readonly Friendship[],
): Promise<void> {
  await insertRows(
    connection,
    '_friendships',
    ['site', 'user', 'friend'],
    friendships.map(({ site, user, friend }) => [site, user, friend]),
  );
  await insertRows(
    connection,
    '_users',
    ['site', 'name'],
    users.map(({ site, name }) => [site, name]),
  );
}
