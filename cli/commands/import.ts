import { defineCommand, setOption } from '../command.js';

export const importCommand = defineCommand({
  usage: 'import <paths..>',
  summary: 'Store .torrent files, so that search and SQL find them',
  options: (cli) =>
    cli
      .positional('paths', {
        type: 'string',
        array: true,
        demandOption: true,
        describe: 'Files, and folders to search for *.torrent and *.torrent.gz',
      })
      .option('set', setOption)
      .example('$0 import ~/Downloads', 'Every torrent in a folder and below it')
      .example('$0 import a.torrent b.torrent', 'Single files'),
  async run({ paths, set, data, clickhouse }) {
    const { loadPipeline, parseSettings } = await import('../pipelines.js');
    const { execute } = await import('../execute.js');
    return execute(await loadPipeline('import', { ...parseSettings(set), paths }), { data, clickhouse, offline: true });
  },
});
