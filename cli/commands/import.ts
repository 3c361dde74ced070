import { defineCommand, last, setOption } from '../command.js';

const single = { type: 'string', requiresArg: true, coerce: last<string> } as const;

export const importCommand = defineCommand({
  usage: 'import <paths..>',
  summary: "Store .torrent files, a data set, or another program's database or dump",
  options: (cli) =>
    cli
      .positional('paths', {
        type: 'string',
        array: true,
        demandOption: true,
        describe:
          'Torrents, folders of them, data sets, SQLite, CSV, JSON, JSON Lines or Parquet files, or - for standard input',
      })
      .option('map', {
        type: 'string',
        array: true,
        nargs: 1,
        describe: 'Which column holds a field, as field=column: hash, name, size, added, content, seeders and others',
      })
      .option('table', { ...single, describe: 'The table of torrents, in a database with several' })
      .option('dates', { ...single, describe: 'dmy or mdy: whether 01/02/2024 starts with the day or the month' })
      .option('encoding', { ...single, describe: 'Such as windows-1252, for text that is not UTF-8' })
      .option('set', setOption)
      .example('$0 import ~/Downloads', 'Every torrent in a folder and below it')
      .example('$0 import database.sqlite3', "magnetico's collection")
      .example('$0 import dump.csv --map added=uploaded', "An index's dump"),
  async run({ paths, map, table, dates, encoding, set, data, clickhouse, cluster }) {
    const { loadPipeline, parseSettings } = await import('../pipelines.js');
    const { execute } = await import('../execute.js');
    const flags = Object.entries({ paths, map, table, dates, encoding }).filter(([, value]) => value !== undefined);
    const plan = await loadPipeline('import', { ...parseSettings(set), ...Object.fromEntries(flags) });
    return execute(plan, { data, clickhouse, cluster, offline: true });
  },
});
