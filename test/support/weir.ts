import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { atEnd, scratch } from './scratch.js';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const bin = join(root, 'dist/cli/weir.cjs');

/** Starts the built command with `prefix`. `output` grows as it prints, and `ended` gives `{ code, out, err }`. */
export function start(args, { prefix = [process.execPath], ...options } = {}) {
  const env = {
    ...process.env,
    WEIR_DATA: undefined,
    WEIR_CLICKHOUSE: undefined,
    WEIR_CLUSTER: undefined,
    ...options.env,
  };
  const child = spawn(prefix[0], [...prefix.slice(1), bin, ...args], { ...options, env });
  const output = { out: '', err: '' };
  child.stdout?.setEncoding('utf8').on('data', (text) => (output.out += text));
  child.stderr?.setEncoding('utf8').on('data', (text) => (output.err += text));
  const ended = new Promise((done) => child.on('close', (code, signal) => done({ code: code ?? signal, ...output })));
  const stop = (signal = 'SIGINT') => (child.kill(signal), ended);
  atEnd(() => stop('SIGKILL'));
  return Object.assign(child, { output, ended, stop });
}

export const weir = (...args) => start(args).ended;

export const set = (params) => Object.entries(params).flatMap(([name, value]) => ['--set', `${name}=${value}`]);

export const parseLines = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

export async function rows(...args) {
  const { code, out, err } = await weir(...args, '--format', 'jsonl');
  if (code !== 0) throw new Error(`weir ${args.join(' ')} exited ${code}: ${err}`);
  return parseLines(out);
}

export const sql = (data, query) => rows('sql', query, '--data', data);

/** Writes a file into a folder of its own, and gives its path. */
export function fileWith(name, content) {
  const path = join(scratch(), name);
  writeFileSync(path, content);
  return path;
}
