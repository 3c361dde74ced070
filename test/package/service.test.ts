import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { describeWith } from '../support/needs.js';
import { scratch } from '../support/scratch.js';
import { root, set, start } from '../support/weir.js';

const unit = join(root, 'examples/weir.service');

it("the unit's command starts, and ends cleanly on SIGTERM", async () => {
  const args = /^ExecStart=.*weir\.cjs (.*--serve)$/m.exec(readFileSync(unit, 'utf8'))[1].split(' ');
  const onLoopback = set({ host: '127.0.0.1', port: 0, nodes: 1, bootstrap: '' });
  const service = start([...args, '0', ...onLoopback], { env: { WEIR_DATA: scratch() } });
  await expect.poll(() => service.output.err).toContain('http://');
  expect((await service.stop('SIGTERM')).code).toBe(0);
});

describeWith(spawnSync('systemd-analyze', ['--version']).status === 0, 'apt install systemd')('systemd', () => {
  it('finds no fault in the unit', () => {
    const { status, stderr } = spawnSync('systemd-analyze', ['verify', unit], { encoding: 'utf8' });
    expect({ status, complaints: stderr.match(/.*weir.*/g) }).toEqual({ status: 0, complaints: null });
  });
});
