import { once } from 'node:events';
import { createServer } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import { causeOf, WeirError } from '../../base/errors.js';

export interface WebServer {
  url: string;
  close: () => Promise<void>;
}

const MAX_CONNECTIONS = 1024;
/** A search of 4,096 CJK characters takes 36 KiB in a URL. */
const MAX_HEADER_BYTES = 64 * 1024;

export async function listen(
  answer: (request: Request, bindings: HttpBindings) => unknown,
  port: number,
  host: string,
): Promise<WebServer> {
  // Hono's faster Request and Response would replace those that a pipeline's components use.
  const listener = getRequestListener((request, bindings) => answer(request, bindings as HttpBindings), {
    overrideGlobalObjects: false,
  });
  const server = createServer({ maxHeaderSize: MAX_HEADER_BYTES }, (request, reply) => void listener(request, reply));
  server.maxConnections = MAX_CONNECTIONS;
  const name = isIPv6(host) ? `[${host}]` : host;
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw new WeirError(`can't serve on ${name}:${port}: ${causeOf(error)}`);
  });
  return {
    url: `http://${name}:${(server.address() as AddressInfo).port}/`,
    async close() {
      const closed = new Promise((done) => server.close(done));
      server.closeAllConnections();
      await closed;
    },
  };
}
