import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError, WeirError } from '../../base/errors.js';
import { defineCommand } from '../command.js';

export const copyCommand = defineCommand({
  usage: 'copy',
  summary: 'Copy the embedded store to a ClickHouse server. Repeating it does no harm',
  options: (cli) =>
    cli.example('$0 copy --data ./weir-data --clickhouse http://localhost:8123', 'The embedded store stays as it is'),
  async run({ data, clickhouse }) {
    if (!clickhouse) throw new UsageError('name the server to copy to with --clickhouse URL');
    if (!existsSync(join(data, 'store')))
      throw new WeirError(`there is no store in ${data}; name its folder with --data`);
    const { withStore } = await import('../with-store.js');
    const { copyStore } = await import('../../store/upkeep/copy.js');
    const { openStore, placeOf } = await import('../../store/open.js');
    const server = await openStore({ data, clickhouse });
    try {
      return await withStore({ data, clickhouse: undefined }, async (embedded, signal) => {
        signal.addEventListener('abort', () => console.error('stopped before the end; run it again to finish'));
        await copyStore(embedded, server, signal, (table, rows) =>
          console.error('%s: %s rows', table, rows.toLocaleString('en')),
        );
        console.error('copied %s to %s', data, placeOf({ data, clickhouse }));
      });
    } finally {
      await server.close();
    }
  },
});
