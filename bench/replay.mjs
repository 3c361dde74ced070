// Replays a generated capture and one ten times its size into empty stores, and compares their peak memory.
// usage: npm run build && node bench/replay.mjs [PACKETS] [RUNS]
import { deepStrictEqual } from 'node:assert';
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { makeCapture } from './make-capture.mjs';

const TARGET_RATIO = 1.3;
const [packets = 300_000, runs = 3] = process.argv.slice(2).map(Number);
const weir = fileURLToPath(new URL('../dist/cli/weir.cjs', import.meta.url));
const reportUsage = 'data:text/javascript,process.on("exit",()=>console.log(JSON.stringify(process.resourceUsage())))';
const counts = 'SELECT (SELECT count() FROM sightings) AS sightings, (SELECT count() FROM torrents) AS torrents';
const folder = mkdtempSync(join(tmpdir(), 'weir-bench-'));
const env = { ...process.env, WEIR_DATA: join(folder, 'data'), WEIR_CLICKHOUSE: '' };
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

function replay(capture, { sightings, torrents }) {
  const started = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, ['--import', reportUsage, weir, 'replay', capture], {
    env,
  });
  const seconds = (performance.now() - started) / 1000;
  if (status !== 0) throw new Error(String(stderr));
  const stored = execFileSync(process.execPath, [weir, 'sql', counts, '--format', 'jsonl'], { env });
  deepStrictEqual(JSON.parse(stored), { sightings, torrents });
  rmSync(env.WEIR_DATA, { recursive: true });
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(stdout);
  return { seconds, cpu: (userCPUTime + systemCPUTime) / 1e6, peak: maxRSS / 1024 };
}

function measure(size) {
  const capture = join(folder, 'capture.pcap');
  const expected = makeCapture(capture, size);
  const results = Array.from({ length: runs }, () => replay(capture, expected));
  const [seconds, cpu, peak] = ['seconds', 'cpu', 'peak'].map((name) => median(results.map((result) => result[name])));
  return {
    ...expected,
    'file MiB': Math.round(statSync(capture).size / 2 ** 20),
    'peak MiB': Math.round(peak),
    'wall s': Number(seconds.toFixed(1)),
    'CPU s': Number(cpu.toFixed(1)),
    'packets a CPU s': Math.round(expected.packets / cpu),
  };
}

try {
  const [small, large] = [measure(packets), measure(packets * 10)];
  const ratio = large['peak MiB'] / small['peak MiB'];
  console.table([small, large]);
  console.log(
    `Medians of ${runs}. Ten times the size takes ${ratio.toFixed(2)} times the memory; the target is ${TARGET_RATIO}.`,
  );
  process.exitCode = ratio <= TARGET_RATIO ? 0 : 1;
} finally {
  rmSync(folder, { recursive: true, force: true });
}
