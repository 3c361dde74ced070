import { defineCommand, formatOption, last } from '../command.js';

const MAX_LIMIT = 1000;

export const siteOption = {
  type: 'string',
  requiresArg: true,
  coerce: last<string>,
  describe: 'Look on this site alone. Default: on each',
} as const;

export const pathCommand = defineCommand({
  usage: 'path <user> [to]',
  summary: 'Show the chain of friends that leads from a root to a user, or from one user to another',
  options: (cli) =>
    cli
      .positional('user', { type: 'string', demandOption: true, describe: "A crawled name, or a profile's address" })
      .positional('to', { type: 'string', describe: 'Another. The chain then leads from the first to this one' })
      .option('root', {
        type: 'string',
        requiresArg: true,
        conflicts: 'to',
        coerce: last<string>,
        describe: 'Where a site has several roots, start from this one. Default: the nearest',
      })
      .option('all', { type: 'boolean', default: false, describe: 'Count the shortest chains, and list them' })
      .option('limit', { type: 'number', default: 100, requiresArg: true, describe: 'Chains to list, up to 1,000' })
      .option('both-ways', {
        type: 'boolean',
        implies: 'to',
        describe: "Between two users, count a friendship that is on only one's list in both directions",
      })
      .option('site', siteOption)
      .option('format', formatOption)
      .example('$0 path alice', 'The first chain in page order')
      .example('$0 path alice --all --limit 5', 'Five of the shortest chains, and how many there are')
      .example('$0 path alice bob', 'From Alice to Bob'),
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
