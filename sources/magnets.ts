import { globbed, STANDARD_INPUT } from '../base/input-file.js';
import { defineSource } from '../engine/component.js';
import { causeOf } from '../base/errors.js';
import type { Magnet } from '../events/index.js';
import type { Outlet } from '../engine/source.js';
import type { Stage } from '../engine/stage.js';
import { InputFile } from '../protocols/input/input-file.js';
import { readLinkList } from './magnets/link-list.js';

export const magnets = defineSource({
  name: 'magnets',
  summary:
    'Reads a list of magnet links or info-hashes, for resolve. A line without one is named, and the others go on.',
  delivery: 'Keeps no position: a stopped run reads its lists from the start.',
  gives: ['magnet'],
  options: {
    paths: globbed()
      .min(1)
      .default([STANDARD_INPUT])
      .describe('Text files or globs, with a link or hash on each line, or - for standard input'),
  },
  example: { paths: ['wanted.txt'] },
  async run({ paths }, outlet, stage) {
    const names: string[] = [];
    for (const path of paths) {
      const file = await InputFile.at(path);
      names.push(file.name);
      try {
        await deliverLinks(file, outlet, stage);
      } catch (error) {
        if (outlet.signal.aborted) return;
        const hint = /^magnet[:%]|^[0-9a-f]{40}$/i.test(path)
          ? '. Put links in a file, or pipe them to standard input'
          : '';
        stage.in++;
        stage.fail(path, `${file.name}: ${causeOf(error)}${hint}`);
      }
    }
    if (stage.in === 0) stage.warn(`found no link in ${names.join(', ')}`);
  },
});

async function deliverLinks(file: InputFile, outlet: Outlet<Magnet>, stage: Stage): Promise<void> {
  if (file.path === STANDARD_INPUT && process.stdin.isTTY) stage.info('type or paste links, then press Ctrl-D');
  // Reading runs far ahead of resolving, so progress counts the links that are dealt with.
  const progress = (stage.progress ??= { done: 0, total: 0 });
  for await (const entry of readLinkList(file.text(outlet.signal))) {
    const place = `${file.name}:${entry.line}`;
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
  file.checkEnd();
}
