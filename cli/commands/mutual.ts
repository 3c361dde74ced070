import { defineCommand, formatOption } from '../command.js';
import { siteOption } from './path.js';

export const mutualCommand = defineCommand({
  usage: 'mutual <user> <other>',
  summary: 'List the friends that two users have in common',
  options: (cli) =>
    cli
      .positional('user', { type: 'string', demandOption: true, describe: "A crawled name, or a profile's address" })
      .positional('other', { type: 'string', demandOption: true, describe: 'Another' })
      .option('site', siteOption)
      .option('format', formatOption)
      .example('$0 mutual alice bob', 'Everyone who is on both lists'),
  async run(args) {
    const { withStore } = await import('../with-store.js');
    const { printMutualFriends } = await import('../print-paths.js');
    return withStore(args, (connection, signal) => printMutualFriends(connection, args, signal));
  },
});
