// One broker and one ClickHouse server for all test files. Each starts when it is first asked for, so that a run of
// files that need neither waits for none.
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { clickHouseServer } from './clickhouse.mjs';
import { kafkaBroker } from './kafka.mjs';

export const ACCOUNT = { username: 'crawler', password: 'sesame-4711' };

/** Vitest's global setup. A request for /kafka or /clickhouse is answered with that server's addresses. */
export async function setup(project) {
  const folder = mkdtempSync(join(tmpdir(), 'weir-servers-'));
  const makers = {
    '/kafka': () => kafkaBroker({ folder: join(folder, 'kafka'), account: ACCOUNT }),
    '/clickhouse': () => clickHouseServer({ folder: join(folder, 'clickhouse') }),
  };
  const servers = {};
  const starter = createServer(({ url }, reply) => {
    servers[url] ??= makers[url]().then((server) => server.start().then(() => server));
    servers[url].then(
      (server) => reply.end(JSON.stringify(server)),
      (error) => reply.writeHead(500).end(error.message),
    );
  });
  await once(starter.listen(0, '127.0.0.1'), 'listening');
  project.provide('sharedServers', `http://127.0.0.1:${starter.address().port}`);
  return async () => {
    starter.close();
    await Promise.allSettled(Object.values(servers).map(async (server) => (await server).stop()));
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  };
}
