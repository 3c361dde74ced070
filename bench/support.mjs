// What the benchmarks share. They read /proc, so they need Linux.
import { spawn } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));
export const bin = join(root, 'dist/cli/weir.cjs');

const children = new Set();
const folders = [];
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
process.on('exit', cleanUp);

export function cleanUp() {
  for (const child of children) child.kill('SIGKILL');
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}

export function scratch() {
  folders.push(mkdtempSync(join(tmpdir(), 'weir-bench-')));
  return folders.at(-1);
}

/** Starts a program. `ended` gives its output and the seconds it ran, or fails if the program did. */
export function start(command, args, options = {}) {
  const began = performance.now();
  const child = spawn(command, args, options);
  const output = { out: '', err: '' };
  children.add(child);
  child.stdout?.setEncoding('utf8').on('data', (text) => (output.out += text));
  child.stderr?.setEncoding('utf8').on('data', (text) => (output.err += text));
  const ended = new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (code) => {
      children.delete(child);
      if (code) reject(new Error(`${command} ${args.join(' ')} exited ${code}: ${output.err.slice(-2000)}`));
      else resolve({ ...output, seconds: (performance.now() - began) / 1000 });
    });
  });
  return Object.assign(child, { output, ended });
}

export const startWeir = (args, options) => start(process.execPath, [bin, ...args], options);
export const set = (params) => Object.entries(params).flatMap(([name, value]) => ['--set', `${name}=${value}`]);

export async function sql(query, ...location) {
  const { out } = await startWeir(['sql', query, '--format', 'jsonl', ...location]).ended;
  return out.split('\n').flatMap((line) => (line ? JSON.parse(line) : []));
}

/** User and system time of a running process, all threads together. */
export function cpuSeconds(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ');
  return (Number(fields[11]) + Number(fields[12])) / 100;
}

/** A running process's resident memory in MB: `VmRSS` now, or `VmHWM` at its peak. */
export function megabytes(pid, field = 'VmRSS') {
  return (
    (Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) * 1024) / 1e6
  );
}

export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(share * values.length) - 1)];
}

export const median = (values) => percentile(values, 0.5);

/** Runs the sides in turn, `rounds` times over, so that a noisy minute hits them alike. Gives each side's median. */
export async function sideBySide(rounds, sides) {
  const results = Object.fromEntries(Object.keys(sides).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, measure] of Object.entries(sides)) results[name].push(await measure());
  }
  return Object.fromEntries(Object.entries(results).map(([name, values]) => [name, median(values)]));
}

/** A seeded stand-in for Math.random. */
export function seeded(seed) {
  let state = seed;
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}
