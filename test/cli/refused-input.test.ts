import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { sighting } from '../support/events.js';
import { scratch } from '../support/scratch.js';
import { linesOf } from '../support/servers.js';
import { fileWith, parseLines, set, weir } from '../support/weir.js';

const input = fileWith(
  '10.0.0.9.log',
  `${linesOf([sighting(1, { address: '192.0.2.7', port: 1, kind: 'typo' })])}{"via":"[2001:db8::1]:80"\n`,
);
const file = fileWith(
  'p.yaml',
  JSON.stringify({
    params: { keep: false },
    dead_letters: { keep_addresses: '${keep}' },
    streams: {
      all: { source: { jsonl: { paths: [input], types: ['sighting'] } }, sinks: [{ jsonl: { keep_addresses: true } }] },
    },
  }),
);

it.each([false, true])('keeps the addresses in refused input only if asked to: %s', async (keep) => {
  const data = scratch();
  await weir('run', file, ...set({ keep }), '--data', data);
  const letters = readFileSync(join(data, 'dead-letters/p.jsonl'), 'utf8');
  expect(['192.0.2.7', '2001:db8::1', '10.0.0.9.log:2'].map((text) => letters.includes(text))).toEqual([
    keep,
    keep,
    true,
  ]);
  writeFileSync(join(data, 'dead-letters/p.jsonl'), letters.replaceAll('typo', 'announce'));
  const { out } = await weir('dead-letters', 'retry', '--data', data);
  expect(parseLines(out).map(({ id, address = '' }) => [id, address])).toEqual([[1, keep ? '192.0.2.7' : '']]);
});
