import { once } from 'node:events';
import { join } from 'node:path';
import { root, set, start } from '../support.mjs';

export const CONCURRENCY = 8;

export async function startSite(users, pageBytes = 0) {
  const child = start(process.execPath, [join(root, 'bench/friends/site.mjs'), String(users), String(pageBytes)]);
  const origin = (await once(child.stdout, 'data'))[0].trim();
  const requests = async () => Number(await (await fetch(`${origin}/requests`)).text());
  return { origin, requests, stop: () => child.kill('SIGKILL') };
}

export function crawlArguments({ origin }, data, params = {}) {
  const selectors = { page: '#profile', friend: '#friends a', next: 'a[rel=next]' };
  const url = `${origin}/users/{user}/friends`;
  return [
    'run',
    'friends',
    '--data',
    data,
    ...set({ url, root: 'member0', ...selectors, delay: 0, concurrency: CONCURRENCY, ...params }),
  ];
}
