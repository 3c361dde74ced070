// Makes graphs.tar.gz: what format 2 stored of JSON sites, with Bluesky by handle and letter case ignored.
// usage: node make-graphs.mjs BUILT_CHECKOUT_OF_FORMAT_2
import { execFile, execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { moveOn, PARAMS, startSites } from './graph-sites.mjs';

const bin = resolve(process.argv[2], 'dist/cli/weir.cjs');
const cwd = mkdtempSync(join(tmpdir(), 'weir-format-'));
const sites = await startSites();
const crawl = (pipeline, ...more) => {
  const params = Object.entries(PARAMS[pipeline]).flatMap(([name, value]) => ['--set', `${name}=${value}`]);
  const args = [bin, 'run', pipeline, '--data', 'data', ...params, ...more];
  return promisify(execFile)(process.execPath, args, { cwd, env: { ...process.env, ...sites.env } });
};

for (const pipeline of Object.keys(PARAMS)) await crawl(pipeline);
moveOn(sites);
await crawl('bluesky', '--set', 'max_age=0', '--record', 'bluesky.warc.gz');
sites.close();
const archive = fileURLToPath(new URL('graphs.tar.gz', import.meta.url));
execFileSync('tar', ['--owner=0', '--group=0', '--numeric-owner', '-czf', archive, 'data', 'bluesky.warc.gz'], { cwd });
rmSync(cwd, { recursive: true });
