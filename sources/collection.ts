import { z } from 'zod';
import { causeOf } from '../base/errors.js';
import { globbed, STANDARD_INPUT } from '../base/input-file.js';
import { defineSource } from '../engine/component.js';
import { timeOptions } from '../events/read-back.js';
import { Columns, mappingOption, parseMapping } from '../protocols/dumps/columns.js';
import { encodingOption } from '../protocols/input/decode.js';
import { findTorrentFiles } from '../protocols/torrent-files.js';
import { isDataset } from '../store/dataset/manifest.js';
import { DatasetReader } from './collection/dataset.js';
import { Importer } from './collection/importer.js';

export const collection = defineSource({
  name: 'collection',
  summary:
    "Reads .torrent files and other programs' collections, by their content: SQLite, CSV, JSON, JSON Lines and Parquet.",
  delivery: 'Keeps no position: a stopped import is started again. A bad row or file goes to the dead letters.',
  gives: ['torrent', 'swarm', 'activity', 'sighting', 'message', 'traffic', 'user', 'friendship'],
  options: {
    paths: globbed(z.string().min(1))
      .min(1)
      .describe(
        "Files, globs, folders to search for *.torrent and *.torrent.gz, Weir's data sets, or - for standard input",
      ),
    map: mappingOption,
    table: z.string().optional().describe('The table of torrents, in a database with several'),
    dates: timeOptions.dates,
    encoding: encodingOption,
  },
  example: { paths: ['downloads', 'dump.csv'], map: ['added=uploaded'] },
  check({ map }) {
    try {
      parseMapping(map);
      return [];
    } catch (error) {
      return [{ path: ['map'], message: causeOf(error) }];
    }
  },
  async run({ paths: given, map, table, dates, encoding }, outlet, stage) {
    const paths = given.filter((path) => !isDataset(path));
    for (const folder of given.filter(isDataset)) await DatasetReader.read(folder, outlet, stage);
    if (paths.length === 0) return;
    const importer = new Importer({ columns: new Columns(parseMapping(map)), table, dates, encoding }, outlet, stage);
    async function* files(unreadable: (path: string, error: unknown) => void): AsyncGenerator<string> {
      yield* findTorrentFiles(
        paths.filter((path) => path !== STANDARD_INPUT),
        unreadable,
      );
      if (paths.includes(STANDARD_INPUT)) yield STANDARD_INPUT;
    }
    // Counted in a walk of its own, so that the list of files never has to fit in memory.
    const progress = { done: 0, total: 0 };
    const counting = files(() => undefined);
    while (!outlet.signal.aborted && !(await counting.next()).done) progress.total++;
    if (!paths.includes(STANDARD_INPUT)) stage.progress = progress;

    for await (const path of files((path, error) => importer.fail(path, `${path}: ${causeOf(error)}`))) {
      if (outlet.signal.aborted) return;
      const before = progress.done;
      await importer.read(path, (fraction) => (progress.done = before + fraction));
      progress.done = before + 1;
    }
    if (stage.in === 0 && !outlet.signal.aborted) {
      stage.warn(`found no .torrent file in ${paths.join(', ')}. A database or a dump has to be named itself`);
    }
  },
});
