import { expect, it, vi } from 'vitest';
import { perform } from '../../base/threads.js';

// Tests load the TypeScript source, beside which the workers' script doesn't exist.
it('does every job on the main thread when no worker can start', async () => {
  vi.stubEnv('WEIR_THREADS', '2');
  function work(n) {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 25);
    return n;
  }
  const inputs = Array.from({ length: 60 }, (_, n) => n);
  expect(await Promise.all(inputs.map((n) => perform({ module: import.meta.url, work }, n)))).toEqual(inputs);
});
