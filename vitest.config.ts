import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    setupFiles: ['test/support/setup.ts'],
    globalSetup: ['test/support/servers/shared.mjs'],
    // Suites often wait for their peers, so one more runs than there are cores.
    maxWorkers: availableParallelism() + 1,
    // Suites start real peers and servers, which are slow on a busy machine. No test measures speed.
    testTimeout: 120_000,
    hookTimeout: 600_000,
    expect: { requireAssertions: true, poll: { timeout: 60_000, interval: 100 } },
  },
});
