import type { Run } from '../engine/run.js';
import type { Monitor } from '../services/status/monitor.js';
import { last } from './command.js';

/** The flags with which a command that runs a pipeline also serves the web page. */
export const serveOptions = {
  serve: {
    type: 'string',
    coerce: last<string>,
    describe: 'Also serve the web page, with a live view of this run, on port 9347 or the one given',
  },
  'serve-host': {
    type: 'string',
    requiresArg: true,
    implies: 'serve',
    coerce: last<string>,
    describe: 'Default: 127.0.0.1. An address that other machines reach needs a token in $WEIR_TOKEN',
  },
} as const;

/** What starts the server that the flags ask for, if they do. */
export async function serverFor(
  port: string | undefined,
  host: string | undefined,
): Promise<((run: Run, monitor: Monitor) => Promise<unknown>) | undefined> {
  if (port === undefined) return undefined;
  const { parseAddress, serveRun } = await import('../web/server.js');
  return serveRun(parseAddress(port, host, process.env.WEIR_TOKEN));
}
