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

it('crawls a Mastodon server from a name', async () => {
  const api = await serveMastodon(graph, { hidden: ['shy'] });
  const { code, data, users } = await crawl('mastodon', { server: api.origin, root: 'ann' });
  expect(code).toBe(0);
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

it('crawls Bluesky from a DID, and shows handles', async () => {
  const api = await serveBluesky(graph, { hidden: ['shy'] });
  const { code, data, users } = await crawl('bluesky', { api: api.origin, root: 'did:plc:ann' });
  expect(code).toBe(0);
  expect(users.map(({ name, level, status, fields }) => `${name} ${fields.handle} ${level} ${status}`)).toEqual([
    ...['did:plc:ann ann.bsky.test 0 fetched', 'did:plc:bo bo.bsky.test 1 fetched'],
    ...['did:plc:gone gone.bsky.test 1 missing', 'did:plc:lapsed1 undefined 1 fetched'],
    ...['did:plc:shy shy.bsky.test 1 forbidden', 'did:plc:lapsed2 undefined 2 queued'],
  ]);
  expect(users[1].url).toBe('https://bsky.app/profile/did:plc:bo');
  const chain = await weir('path', 'https://bsky.app/profile/bo.bsky.test', '@SHY.bsky.test', '--data', data);
  expect(chain.out).toContain('BO (bo.bsky.test) → ANN (ann.bsky.test) → SHY (shy.bsky.test)');
  expect((await rows('report', 'best-connected', '--data', data))[0]).toMatchObject({
    user: 'ann.bsky.test',
    friends: 4,
  });
  const { out } = await weir('export', 'graph', '--format', 'GraphML', '--data', data);
  expect(out).toContain('<edge source="did:plc:bo" target="did:plc:lapsed2">');
});
