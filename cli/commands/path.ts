import { defineCommand, formatOption, last } from '../command.js';

const MAX_LIMIT = 1000;

export const pathCommand = defineCommand({
  usage: 'path <user>',
  summary: "Show a user's level, and the chain of friends that leads there from the root",
  options: (cli) =>
    cli
      .positional('user', { type: 'string', demandOption: true, describe: 'A name that the friends pipeline found' })
      .option('all', { type: 'boolean', default: false, describe: 'Count the shortest chains, and list them' })
      .option('limit', { type: 'number', default: 100, requiresArg: true, describe: 'Chains to list, up to 1,000' })
      .option('site', {
        type: 'string',
        requiresArg: true,
        coerce: last<string>,
        describe: 'Look on this site alone. Default: on each',
      })
      .option('format', formatOption)
      .example('$0 path alice', 'The first chain in page order')
      .example('$0 path alice --all --limit 5', 'Five of the shortest chains, and how many there are'),
  async run(args) {
    const { withStore } = await import('../with-store.js');
    const { printPaths } = await import('../print-paths.js');
    const { UsageError } = await import('../../base/errors.js');
    if (!Number.isInteger(args.limit) || args.limit < 1 || args.limit > MAX_LIMIT) {
      throw new UsageError(`--limit takes a whole number from 1 to ${MAX_LIMIT}`);
    }
    return withStore(args, (connection, signal) => printPaths(connection, args, signal));
  },
});
