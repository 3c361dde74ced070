// No container is started here. These run the image's own commands and settings on this machine.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { parseServerUrls } from '../../store/connection/server/address.js';
import { scratch } from '../support/scratch.js';
import { root, start } from '../support/weir.js';
import { serving } from '../web/site.js';

const read = (name) => readFileSync(join(root, name), 'utf8');
const dockerfile = read('Dockerfile');
const compose = parse(read('compose.yaml')).services.weir;
const ON_LOOPBACK = { WEIR_SET_DHT_HOST: '127.0.0.1', WEIR_SET_DHT_PORT: '0', WEIR_SET_DHT_BOOTSTRAP: '' };

it("the image's command takes the compose file's settings, passes its health check and ends on SIGTERM", async () => {
  const defaults = Object.entries(compose.environment).map(([name, value]) => [name, /:-(.*)}/.exec(value)?.[1]]);
  const token = 'a secret of some length';
  const env = { ...Object.fromEntries(defaults), ...ON_LOOPBACK, WEIR_DATA: scratch(), WEIR_TOKEN: token };
  const command = JSON.parse(/^CMD (.*)/m.exec(dockerfile)[1]);
  const run = await serving(
    command.flatMap((word) => ({ '--serve': [word, '0'], '0.0.0.0': '127.0.0.1' })[word] ?? word),
    env,
  );

  const [, ...check] = JSON.parse(
    /^HEALTHCHECK .* CMD (.*)/m.exec(dockerfile)[1].replace('http://127.0.0.1:9347', run.url),
  );
  expect((await promisify(execFile)(process.execPath, check)).stdout.trim()).toBe('ready');
  const metrics = async () => (await fetch(`${run.url}/metrics?apikey=${token}`)).text();
  await expect.poll(metrics).toContain('weir_store_cap_bytes{pipeline="dht"} 50000000000\n');
  expect((await run.stop('SIGTERM')).code).toBe(0);
});

it('refuses a mistyped setting by its name, and lets --set win', async () => {
  const check = (env, ...words) => start(['check', 'dht', ...words], { env }).ended;
  expect(await check({ WEIR_SET_DHT_MAXSISE: '1GB' })).toMatchObject({
    code: 2,
    err: expect.stringContaining('WEIR_SET_DHT_MAXSISE'),
  });
  expect((await check({ WEIR_SET_DHT_MAX_SIZE: 'large' }, '--set', 'max-size=1GB')).code).toBe(0);
});

it("publishes the crawl's ports, and builds from all that the package needs", () => {
  const { port, nodes } = parse(read('pipelines/dht.yaml')).params;
  const range = `${port}-${port + nodes - 1}`;
  expect(compose.ports).toContain(`${range}:${range}/udp`);
  expect(dockerfile).toContain(`${range}/udp`);

  const needed = [...JSON.parse(read('tsconfig.json')).include, ...JSON.parse(read('package.json')).files]
    .filter((path) => !/^(!|dist|docs)|\.ts$/.test(path))
    .map((path) => `!${path.split('/')[0]}`);
  expect(read('.dockerignore').split('\n')).toEqual(expect.arrayContaining(needed));
});

it("the cluster's compose file names each server alike to Weir and to ClickHouse, and sets its pipelines rightly", async () => {
  const { services, configs } = parse(read('compose.cluster.yaml'), { merge: true });
  const servers = Object.keys(services).filter((name) => services[name].image?.startsWith('clickhouse/'));
  const addresses = parseServerUrls(services.store.environment.WEIR_CLICKHOUSE.replace(/\$\{.*?\}/, 'secret'));
  expect(addresses).toEqual(
    servers.map((name) => ({ origin: `http://${name}:8123`, database: 'weir', username: 'weir', password: 'secret' })),
  );
  expect(configs.cluster.content.match(/(?<=<host>)\w+/g)).toEqual(servers);
  for (const name of ['crawler', 'resolver', 'store'])
    expect(await start(['check', ...services[name].command.slice(1)]).ended).toMatchObject({ code: 0 });
});
