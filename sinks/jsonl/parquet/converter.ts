import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { shipped } from '../../../package-root.js';
import type { Job } from './converter-process.js';

export type Convert = (job: Job) => Promise<void>;

/**
 * Lends `work` a ClickHouse in a process of its own: a process can embed only one, and the store may be another's or on
 * a server. An abort ends that process, and the conversion under way throws.
 */
export async function withConverter(signal: AbortSignal, work: (convert: Convert) => Promise<void>): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'weir-parquet-'));
  // Detached, so that Ctrl-C reaches only the run, which still needs it.
  const child = fork(shipped('dist/sinks/jsonl/parquet/converter-process.js'), [folder], {
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    detached: true,
    execArgv: [],
    signal,
    killSignal: 'SIGKILL',
  });
  const ended = new Promise<[string]>((resolve) => {
    child.on('error', (error) => resolve([error.message]));
    child.on('exit', (code, killer) => resolve([`its process ended with ${killer ?? code}`]));
  });
  try {
    await work(async (job) => {
      child.send(job);
      const [problem] = (await Promise.race([once(child, 'message'), ended])) as [string];
      if (problem) throw new Error(problem);
    });
  } finally {
    child.kill('SIGKILL');
    await ended;
    await rm(folder, { recursive: true, force: true });
  }
}
