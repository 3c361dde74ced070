import { defineCommand, formatOption, last } from '../command.js';
import { siteOption } from './path.js';

export const rootsCommand = defineCommand({
  usage: 'roots',
  summary: 'List the users that each site was crawled from, or remove the graph of one',
  options: (cli) =>
    cli
      .option('remove', {
        type: 'string',
        requiresArg: true,
        coerce: last<string>,
        describe: "Remove this root's crawl. What other roots reach, the history and the saved pages stay",
      })
      .option('site', siteOption)
      .option('format', formatOption)
      .example('$0 roots --remove alice', 'Forget the crawl that started from Alice'),
  async run(args) {
    const { withStore } = await import('../with-store.js');
    const { printRoots } = await import('../print-roots.js');
    return withStore(args, (connection, signal) => printRoots(connection, args, signal));
  },
});
