import { spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { commandFor } from '../../web/views/commands.js';

/** The arguments that a shell would give to `weir`. */
function run(command, env = {}) {
  const { stdout, stderr } = spawnSync('/bin/sh', ['-c', `weir() { printf '%s\\0' "$@"; }; ${command}`], { env });
  return { args: String(stdout).split('\0').slice(0, -1), error: String(stderr) };
}

it('gives a shell each value and the folder as one argument', () => {
  const values = ["it's $(echo x) `echo y`", 'url=https://a.test/{user}?a=1&b=*', '#friends a', '', '~', 'a\nb'];
  expect(run(commandFor({ data: "/srv/my 'data'" }, 'run friends', ...values)).args).toEqual([
    ...['run', 'friends', ...values, '--data', "/srv/my 'data'"],
  ]);
});

it('names the servers and the cluster', () => {
  const location = { data: '/d', clickhouse: 'http://a:8123/x,http://b:8123/x', cluster: 'main' };
  expect(commandFor(location, 'sample')).toBe(
    'weir sample --data /d --clickhouse http://a:8123/x,http://b:8123/x --cluster main',
  );
});

it.each(['http://me:hunter2@a:8123', 'http://a:8123/?password=hunter2', 'http://a/x,http://me:hunter2@b/x'])(
  'takes %s from the environment, and does not run without it',
  (clickhouse) => {
    const command = commandFor({ data: '/d', clickhouse }, 'sample');
    expect(command).not.toContain('hunter2');
    expect(run(command, { WEIR_CLICKHOUSE: clickhouse }).args.at(-1)).toBe(clickhouse);
    expect(run(command)).toEqual({ args: [], error: expect.stringContaining('set it to the URL of the server') });
  },
);
