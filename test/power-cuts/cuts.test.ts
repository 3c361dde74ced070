import { execFile, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { describeWith } from '../support/needs.js';
import { parseLines } from '../support/weir.js';

const hasRights = existsSync('/dev/loop-control') && spawnSync('unshare', ['-m', 'mkfs.ext4', '-V']).status === 0;

describeWith(hasRights, 'root on Linux with loop devices, and apt install e2fsprogs')(
  'power cuts on a loop device',
  () => {
    it('take nothing that was committed', { timeout: 900_000 }, async () => {
      const script = fileURLToPath(new URL('cuts.mjs', import.meta.url));
      const { stdout } = await promisify(execFile)('unshare', ['-m', process.execPath, script, '6', '1']);
      const cuts = parseLines(stdout);
      expect(cuts.map(({ during }) => during)).toEqual(['inserts', 'merges', 'exit', 'purge', 'migration', 'server']);
      expect(cuts.filter(({ kept, lost, problems }) => kept === 0 || lost > 0 || problems.length > 0)).toEqual([]);
    });
  },
);
