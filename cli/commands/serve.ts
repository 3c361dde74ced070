import { once } from 'node:events';
import { UsageError } from '../../base/errors.js';
import type { Connection } from '../../store/connection/connection.js';
import type { WebServer } from '../../protocols/web/listen.js';
import { defineCommand, last } from '../command.js';

export const serveCommand = defineCommand({
  usage: 'serve',
  summary: 'Serve the web page and the HTTP API',
  options: (cli) =>
    cli
      .option('port', {
        type: 'string',
        requiresArg: true,
        coerce: last<string>,
        describe: 'Default: 9347. 0 takes any free port',
      })
      .option('host', {
        type: 'string',
        requiresArg: true,
        coerce: last<string>,
        describe: 'Default: 127.0.0.1. An address that other machines reach needs a token in $WEIR_TOKEN',
      })
      .option('sql-port', {
        type: 'string',
        requiresArg: true,
        coerce: last<string>,
        describe: "Also take read-only SQL on this port, by ClickHouse's HTTP interface",
      })
      .example('$0 serve', 'For this machine only')
      .example('$0 serve --sql-port 8123', 'And for ClickHouse clients')
      .example('WEIR_TOKEN=… $0 serve --host 0.0.0.0', 'For whoever has the token'),
  async run(args) {
    const { stderrLog: log } = await import('../../base/log.js');
    const { parseAddress, startServer } = await import('../../web/server.js');
    const { withStore } = await import('../with-store.js');
    const address = parseAddress(args.port, args.host, process.env.WEIR_TOKEN);
    const sqlAddress = args.sqlPort ? parseAddress(args.sqlPort, args.host, process.env.WEIR_TOKEN) : undefined;
    if (sqlAddress && args.clickhouse)
      throw new UsageError('--sql-port is for the embedded store; connect your client to the ClickHouse server itself');
    const servers: WebServer[] = [];
    const serve = async (connection: Connection, signal: AbortSignal): Promise<void> => {
      if (sqlAddress) {
        const { startSqlPort } = await import('../../web/sql-port.js');
        servers.push(await startSqlPort(sqlAddress, { connection, data: args.data, log }));
      }
      servers.push(await startServer(address, { connection, log, location: args }));
      if (!signal.aborted) await once(signal, 'abort');
    };
    try {
      await withStore(args, serve, { mayCreate: true });
    } finally {
      await Promise.all(servers.map((server) => server.close()));
    }
  },
});
