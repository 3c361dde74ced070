import { expect, it, vi } from 'vitest';
import { toJson } from '../../events/index.js';
import { mistakes } from '../support/config.js';
import { hashOf, torrent } from '../support/events.js';
import { webServer } from '../support/hook.js';
import { project } from '../support/project.js';
import { set, start } from '../support/weir.js';

it('posts each torrent that appears and matches, once', async () => {
  const hook = await webServer();
  const user = project();
  const store = async (...torrents) => {
    user.write('in.jsonl', torrents.map((each) => JSON.stringify(toJson(each))).join('\n'));
    expect((await user.weir('run', 'jsonl', '--set', 'paths=in.jsonl')).code).toBe(0);
  };
  const watch = (params) =>
    start(['run', 'watch', ...set({ search: 'Harbour lights', min_size: '1kB', url: hook.url, ...params })], {
      cwd: user.folder,
    });
  const [old, fresh, later] = [1, 2, 3].map((n) => torrent(n, { name: `Harbour.Lights.${n} <!channel>`, size: 2000 }));
  await store(old);

  const watching = watch({ every: '1s' });
  await vi.waitUntil(() => watching.output.err.includes('1 stored torrents match already'), 60_000);
  await store(old, fresh, torrent(4, { name: 'Harbour Lights sample' }), torrent(5, { size: 2000 }));
  await vi.waitUntil(() => hook.accepted().length > 0, 60_000);
  expect((await watching.stop()).code).toBe(0);
  expect(hook.accepted()).toMatchObject([{ infohash: hashOf(2), name: fresh.name, size: 2000 }]);
  expect(hook.accepted()[0].text).toMatch(/^New: Harbour.Lights.2 &lt;!channel&gt; magnet:\?xt=urn:btih:/);

  await store({ ...fresh, time: fresh.time + 1e9 }, later);
  expect((await watch({ stop_at_end: true, body: '{{ name }}' }).ended).code).toBe(0);
  expect(hook.requests.slice(1).map(({ body }) => body)).toEqual([later.name]);
});

it.each([
  ['text: " "', /needs "text" or "filters"/],
  ['filters: { minsize: 1GB }', /did you mean "min_size"/],
  ['filters: { content: film }', /expected one of movie/],
])('a search with %s is a mistake', async (options, message) => {
  const pipeline = `streams: { a: { source: { search: { ${options} } }, sinks: [jsonl] } }`;
  expect(await mistakes(pipeline)).toEqual([expect.stringMatching(message)]);
});
