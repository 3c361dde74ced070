import { once } from 'node:events';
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
      .example('$0 serve', 'For this machine only')
      .example('WEIR_TOKEN=… $0 serve --host 0.0.0.0', 'For whoever has the token'),
  async run(args) {
    const { stderrLog: log } = await import('../../base/log.js');
    const { parseAddress, startServer } = await import('../../web/server.js');
    const { withStore } = await import('../with-store.js');
    const address = parseAddress(args.port, args.host, process.env.WEIR_TOKEN);
    let close: (() => Promise<void>) | undefined;
    await withStore(
      args,
      async (connection, signal) => {
        ({ close } = await startServer(address, { connection, log, location: args }));
        if (!signal.aborted) await once(signal, 'abort');
      },
      { mayCreate: true },
    );
    await close?.();
  },
});
