import { increasingTime } from '../base/clock.js';
import { globbed } from '../base/input-file.js';
import { defineSource } from '../engine/component.js';
import { causeOf } from '../base/errors.js';
import { FormatError } from '../protocols/format-error.js';
import { findTorrentFiles, readTorrentFile } from '../protocols/torrent-files.js';

export const torrentFiles = defineSource({
  name: 'torrent-files',
  summary: 'Reads .torrent files, compressed or not. One that is unreadable is named, and the others go on.',
  delivery: 'Keeps no position: a stopped run reads every file again.',
  gives: ['torrent'],
  options: {
    paths: globbed().min(1).describe('Files, globs, and folders to search for *.torrent and *.torrent.gz'),
  },
  example: { paths: ['downloads', 'one.torrent'] },
  async run({ paths }, outlet, stage) {
    const unreadable = (path: string, error: unknown): void => {
      stage.in++;
      stage.fail(path, `${path}: ${error instanceof FormatError ? 'not a valid torrent: ' : ''}${causeOf(error)}`);
    };
    // Counted in a walk of its own, so that the list of files never has to fit in memory.
    const progress = { done: 0, total: 0 };
    const counting = findTorrentFiles(paths, () => undefined);
    while (!outlet.signal.aborted && !(await counting.next()).done) progress.total++;
    stage.progress = progress;

    const nextTime = increasingTime(stage.run.clock);
    for await (const path of findTorrentFiles(paths, unreadable)) {
      if (outlet.signal.aborted) return;
      const details = await readTorrentFile(path).catch((error: unknown) => unreadable(path, error));
      progress.done++;
      if (details) await outlet.deliver([{ type: 'torrent', time: nextTime(), ...details }]);
    }
    if (stage.in === 0) stage.warn(`found no .torrent file in ${paths.join(', ')}`);
  },
});
