import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError, WeirError } from '../../base/errors.js';
import { defineCommand, last } from '../command.js';

export const copyCommand = defineCommand({
  usage: 'copy',
  summary: 'Copy a store to a ClickHouse server or cluster. One that was cut short goes on where it ended',
  options: (cli) =>
    cli
      .option('from', {
        type: 'string',
        default: process.env.WEIR_FROM || undefined,
        defaultDescription: '$WEIR_FROM or the embedded store',
        coerce: last<string | undefined>,
        describe: "URL of the server to copy from, or those of a cluster's",
      })
      .option('from-cluster', {
        type: 'string',
        coerce: last<string>,
        requiresArg: true,
        describe: 'Name of the cluster to copy from',
      })
      .example('$0 copy --data ./weir-data --clickhouse http://localhost:8123', 'The embedded store stays as it is')
      .example('$0 copy --from http://old:8123 --clickhouse http://a:8123,http://b:8123 --cluster weir', ''),
  async run({ data, clickhouse, cluster, from, fromCluster }) {
    if (!clickhouse) throw new UsageError('name the server to copy to with --clickhouse URL');
    if (!from && !fromCluster && !existsSync(join(data, 'store')))
      throw new WeirError(`there is no store in ${data}; name its folder with --data`);
    const { withStore } = await import('../with-store.js');
    const { copyStore } = await import('../../store/upkeep/copy.js');
    const { openStore, placeOf } = await import('../../store/open.js');
    const [source, target] = [
      { data, clickhouse: from, cluster: fromCluster },
      { data, clickhouse, cluster },
    ];
    let isOpen = false;
    return withStore(source, async (copied, signal) => {
      isOpen = true;
      signal.addEventListener('abort', () => console.error('stopped before the end; run it again to finish'));
      const server = await openStore(target);
      try {
        await copyStore(copied, server, signal, (table, rows) =>
          console.error('%s: %s rows', table, rows.toLocaleString('en')),
        );
      } finally {
        await server.close();
      }
      console.error('copied %s to %s', placeOf(source), placeOf(target));
    }).catch((error: unknown) => {
      // The messages of a store that can't be opened name the usual flags.
      if (!isOpen && error instanceof Error)
        error.message = error.message.replaceAll('--clickhouse', '--from').replaceAll('--cluster', '--from-cluster');
      throw error;
    });
  },
});
