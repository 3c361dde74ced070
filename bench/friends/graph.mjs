import { seeded } from '../support.mjs';

/** About 8 friends each, a few with many. The first two span a tree, so that everyone is reached. */
export function friendsOf(id, users) {
  const random = seeded(((id * 2654435761) % 2147483646) + 1);
  const others = Array.from({ length: id % 50 === 7 ? 60 : 2 + (id % 9) }, () => Math.floor(random() * users));
  return [...new Set([2 * id + 1, 2 * id + 2, ...others])].filter((friend) => friend < users);
}
