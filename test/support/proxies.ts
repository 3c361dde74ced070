// What stands in front of a server where others run it.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { atEnd, scratch } from './scratch.js';
import { freePorts, serverProcess } from './servers/process.mjs';

const nginx = ['nginx', '/usr/sbin/nginx'].find((command) => spawnSync(command, ['-v']).status === 0);
export const hasNginx = Boolean(nginx);

/** nginx with its default limits, which takes these ports in turn. Gives its URL. */
export async function startNginx(ports) {
  const [folder, [port]] = [scratch(), await freePorts(1)];
  const folders = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (use) => `${use}_temp_path ${folder}/${use};`,
  );
  writeFileSync(
    join(folder, 'nginx.conf'),
    `daemon off; master_process off; pid ${folder}/pid; events {}
     http { access_log off; ${folders.join(' ')}
       upstream behind { ${ports.map((one) => `server 127.0.0.1:${one};`).join(' ')} }
       server { listen 127.0.0.1:${port}; location / { proxy_pass http://behind; } } }`,
  );
  const url = `http://127.0.0.1:${port}`;
  const command = [nginx, '-e', 'stderr', '-c', join(folder, 'nginx.conf')];
  const server = serverProcess('nginx', command, async () => (await fetch(`${url}/ping`)).ok);
  atEnd(() => server.stop());
  await server.start();
  return url;
}

/** Answers each request with the Response that `handle(body, passOn, settings)` gives. `passOn(body)` asks `target`. */
export async function startGateway(target, handle) {
  const gateway = createServer(async (request, reply) => {
    const passOn = (body) => fetch(target + request.url, { method: 'POST', body });
    const answer = await handle(
      await buffer(request),
      passOn,
      Object.fromEntries(new URL(target + request.url).searchParams),
    );
    reply.writeHead(answer.status).end(Buffer.from(await answer.arrayBuffer()));
  }).listen(0, '127.0.0.1');
  await once(gateway, 'listening');
  atEnd(() => gateway.close());
  return `http://127.0.0.1:${gateway.address().port}`;
}
