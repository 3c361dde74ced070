import { createReadStream } from 'node:fs';
import { addAbortSignal } from 'node:stream';
import { z } from 'zod';
import { inputFile } from '../base/input-file.js';
import { defineSource } from '../engine/component.js';
import { causeOf } from '../base/errors.js';
import type { Magnet } from '../events/index.js';
import type { Outlet } from '../engine/source.js';
import type { Stage } from '../engine/stage.js';
import { readLinkList } from './magnets/link-list.js';

const STANDARD_INPUT = '-';

export const magnets = defineSource({
  name: 'magnets',
  summary:
    'Reads a list of magnet links or info-hashes, for resolve. A line without one is named, and the others go on.',
  delivery: 'Keeps no position: a stopped run reads its lists from the start.',
  gives: ['magnet'],
  options: {
    paths: z
      .array(inputFile)
      .min(1)
      .default([STANDARD_INPUT])
      .describe('Text files with a link or hash on each line, or - for standard input'),
  },
  example: { paths: ['wanted.txt'] },
  async run({ paths }, outlet, stage) {
    for (const path of paths) {
      try {
        await deliverLinks(path, outlet, stage);
      } catch (error) {
        if (outlet.signal.aborted) return;
        const hint = /^magnet[:%]|^[0-9a-f]{40}$/i.test(path)
          ? '. Put links in a file, or pipe them to standard input'
          : '';
        stage.in++;
        stage.fail(path, `${nameOf(path)}: ${causeOf(error)}${hint}`);
      }
    }
    if (stage.in === 0) stage.warn(`found no link in ${paths.map(nameOf).join(', ')}`);
  },
});

function nameOf(path: string): string {
  return path === STANDARD_INPUT ? 'standard input' : path;
}

async function deliverLinks(path: string, outlet: Outlet<Magnet>, stage: Stage): Promise<void> {
  const input = path === STANDARD_INPUT ? process.stdin : createReadStream(path);
  if (input === process.stdin && process.stdin.isTTY) stage.info('type or paste links, then press Ctrl-D');
  // Reading runs far ahead of resolving, so progress counts the links that are dealt with.
  const progress = (stage.progress ??= { done: 0, total: 0 });
  for await (const entry of readLinkList(addAbortSignal(outlet.signal, input))) {
    const place = `${nameOf(path)}:${entry.line}`;
    if ('problem' in entry) {
      stage.in++;
      stage.fail(entry.text, `${place}: ${entry.problem}`);
      continue;
    }
    const { infohash, peers } = entry;
    progress.total++;
    const time = stage.run.clock.now() * 1000;
    await outlet.deliver([{ type: 'magnet', time, infohash, place, peers }], () => progress.done++);
    outlet.signal.throwIfAborted();
  }
}
