import { expect, it } from 'vitest';
import { scratch } from '../support/scratch.js';
import { serveBluesky, serveMastodon } from '../support/social-apis.js';
import { rows, set, sql, weir } from '../support/weir.js';

const graph = { ann: ['bo', 'shy', 'gone', 'lapsed1'], bo: ['ann', 'lapsed2'], shy: ['secret'], lapsed1: ['lapsed2'] };

async function crawl(pipeline, params) {
  const data = scratch();
  const { code } = await weir('run', pipeline, '--data', data, ...set({ delay: 0, ...params }));
  const users = await sql(data, 'SELECT name, level, status, url, fields FROM users ORDER BY level, url');
  return { code, data, users };
}

it('crawls a Mastodon server from a name, within its rate limit', async () => {
  const api = await serveMastodon(graph, ['shy']);
  const { code, data, users } = await crawl('mastodon', { server: api.origin, root: 'ann' });
  expect([code, api.refused]).toEqual([0, 0]);
  expect(users.map(({ fields, level, status }) => `${fields.name} ${level} ${status}`)).toEqual([
    ...['ann 0 fetched', 'bo 1 fetched', 'gone 1 missing', 'lapsed1 1 fetched', 'shy 1 forbidden'],
    'lapsed2 2 queued',
  ]);
  expect(users[0]).toMatchObject({
    name: '109302436954721000',
    url: 'https://social.test/@ann',
    fields: { display_name: 'ANN', following: '4', bot: 'false' },
  });
  const { out } = await weir('path', '@bo', 'https://social.test/@shy', '--data', data);
  expect(out).toMatch(/ 2 +forbidden +bo \(\d+\) → ann \(\d+\) → shy \(\d+\)\n/);
  expect(await rows('mutual', 'bo', 'lapsed1', '--data', data)).toMatchObject([
    { url: 'https://social.test/@lapsed2' },
  ]);

  const stranger = await weir('run', 'mastodon', '--data', data, ...set({ server: api.origin, root: 'x', delay: 0 }));
  expect(stranger).toMatchObject({ code: 1, err: expect.stringMatching(/can't look up "x" at \S+: status 404/) });
});

it('crawls Bluesky from a DID, within its rate limit', async () => {
  const api = await serveBluesky(graph, ['shy']);
  const { code, data, users } = await crawl('bluesky', { api: api.origin, root: 'did:plc:ann' });
  expect([code, api.refused]).toEqual([0, 0]);
  expect(users.map(({ name, level, status }) => `${name} ${level} ${status}`)).toEqual([
    ...['ann.bsky.test 0 fetched', 'bo.bsky.test 1 fetched', 'did:plc:lapsed1 1 fetched', 'gone.bsky.test 1 missing'],
    ...['shy.bsky.test 1 forbidden', 'did:plc:lapsed2 2 queued'],
  ]);
  expect(users[1]).toMatchObject({ url: 'https://bsky.app/profile/bo.bsky.test', fields: { did: 'did:plc:bo' } });
  const { out } = await weir('export', 'graph', '--format', 'GraphML', '--data', data);
  expect(out).toContain('<edge source="bo.bsky.test" target="did:plc:lapsed2">');
});
