import { readdirSync } from 'node:fs';
import { expect, it, vi } from 'vitest';
import { toJson } from '../../events/index.js';
import { shownJson } from '../../services/tap/shown.js';
import { sighting, torrent } from '../support/events.js';
import { project } from '../support/project.js';
import { row } from '../support/sinks.js';
import { parseLines, start } from '../support/weir.js';

const PIPELINE = `streams:
  all:
    source: { jsonl: { paths: ['-'], types: [sighting] } }
    sinks: [{ jsonl: { path: out.jsonl, keep_addresses: true } }]
  placed:
    from: all
    operators: [{ map: { set: { sender: address }, keep_addresses: true } }]
`;
const lines = (count, fields) =>
  Array.from({ length: count }, (_, n) => `${JSON.stringify(toJson(sighting(n, fields), true))}\n`).join('');

it('samples a running stream, and a tap that is stuck costs the run nothing', async () => {
  const user = project({ 'mine.yaml': PIPELINE });
  // Deeper than a socket's path may be.
  const data = ['--data', `${'deep-'.repeat(25)}data`];
  const weir = (...args) => start([...args, ...data], { cwd: user.folder });
  const attached = async (tap) => (await vi.waitUntil(() => tap.output.err.includes('showing'), 60_000), tap);
  expect(await weir('tap', 'mine').ended).toMatchObject({ code: 1, err: expect.stringMatching(/not running/) });

  const run = weir('run', 'mine.yaml');
  await vi.waitUntil(() => readdirSync(user.folder).includes('out.jsonl'), 60_000);
  expect(await weir('tap', 'mine', 'al').ended).toMatchObject({ code: 2, err: expect.stringMatching(/mean "all"/) });
  const few = await attached(weir('tap', 'mine.yaml', 'placed', '--limit', '2'));
  const slow = await attached(weir('tap', 'mine', 'all', '--rate', '1/h'));
  const stuck = await attached(weir('tap', 'mine', 'all', '--rate', '1000'));
  stuck.kill('SIGSTOP');
  run.stdin.end(lines(2000, { client: `\u009b${'x'.repeat(3000)}` }));

  expect(await run.ended).toMatchObject({ code: 0, err: expect.stringMatching(/all\/jsonl-2 +2,000 +2,000/) });
  const { code, out } = await few.ended;
  expect(code).toBe(0);
  expect(parseLines(out)).toMatchObject([0, 1].map((id) => ({ id, sender: '[address]' })));
  expect(out).not.toMatch(/127\.9|"port"|\u009b/);
  expect(await slow.ended).toMatchObject({ code: 0, err: expect.stringMatching(/mine has ended/) });
  expect(parseLines(slow.output.out)).toHaveLength(1);
  expect(readdirSync(user.path(data[1], 'runs')).filter((name) => name.endsWith('.tap'))).toEqual([]);
});

it('hides addresses wherever they stand, and nothing else', () => {
  const shown = (fields) => JSON.parse(shownJson(row(fields)));
  const peers = ['192.0.2.1:6881', '[2001:db8::1]:6881', '::ffff:192.0.2.1', 'from 192.0.2.1.', 'ip:192.0.2.1'];
  expect(shown({ Address: 'a', port: 1, deep: { peers } })).toEqual({
    deep: { peers: ['[address]', '[[address]]:6881', '[address]', 'from [address].', 'ip:[address]'] },
  });
  const others = { name: 'App.v1.2.3.4 std::face 12:30:45', time: '2026-01-01T00:00:00.000000Z' };
  expect(shown(others)).toEqual(others);
});

it('cuts long lists', () => {
  const { files } = JSON.parse(shownJson(torrent(1, { files: Array(5000).fill({ path: 'a', size: 1 }) })));
  expect(files.slice(99)).toEqual([{ path: 'a', size: 1 }, '… 4900 more']);
});
