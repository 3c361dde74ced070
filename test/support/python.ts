import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';

/**
 * A Python that can run `probe`, as `{ command, env }`: the system's, or else one with the wheel `requirement` fetched
 * into the cache. Undefined if there is neither.
 */
export function pythonWith(probe, requirement) {
  const folder = resolve(process.env.WEIR_TEST_CACHE ?? '.cache', /^[\w-]+/.exec(requirement)[0]);
  const works = ({ command, env }) => spawnSync(command, ['-c', probe], { env }).status === 0;
  const system = [process.env.PYTHON, '/usr/bin/python3', 'python3'].filter(Boolean);
  const cached = { command: 'python3', env: { ...process.env, PYTHONPATH: folder } };
  const found = [...system.map((command) => ({ command, env: process.env })), cached].find(works);
  if (found) return found;
  spawnSync('python3', ['-m', 'pip', 'install', '--only-binary=:all:', '--target', folder, requirement]);
  return works(cached) ? cached : undefined;
}
