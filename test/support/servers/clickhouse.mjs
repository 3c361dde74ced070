import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { freePorts, serverProcess } from './process.mjs';

const script = fileURLToPath(new URL('clickhouse.py', import.meta.url));
const relay = fileURLToPath(new URL('clickhouse-relay.py', import.meta.url));
const builds = fileURLToPath(new URL('../../../node_modules/@chdb', import.meta.url));
/** WEIR_TEST_CLICKHOUSE names another release: its libchdb.so, or the folder of an unpacked chdb-core wheel. */
const library =
  process.env.WEIR_TEST_CLICKHOUSE ??
  (existsSync(builds) ? readdirSync(builds) : []).map((build) => join(builds, build, 'libchdb.so')).find(existsSync);

/** A relay checks no login, and can't end a query. */
export const isRelayed = Boolean(library) && existsSync(join(library, 'chdb'));
export const hasClickHouse = Boolean(library) && spawnSync('python3', ['-c', 'import ctypes']).status === 0;

/**
 * A ClickHouse server on loopback, not yet started. `users` maps names to passwords, and `prefix` wraps its command.
 * `xml` has more for its configuration: `users`, `profiles` and any `other`.
 */
export async function clickHouseServer({ folder, port, nativePort, users = {}, prefix = [], xml = {} }) {
  port ??= (await freePorts(1))[0];
  const accounts = Object.entries({ default: '', ...users }).map(
    ([name, password]) =>
      `<${name}><password>${password}</password><profile>default</profile>` +
      `<networks><ip>127.0.0.1</ip></networks></${name}>`,
  );
  const config = join(folder, 'config.xml');
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    config,
    `<clickhouse><users_config>${config}</users_config><profiles><default/>${xml.profiles ?? ''}</profiles>` +
      `<users>${accounts.join('')}${xml.users ?? ''}</users>${xml.other ?? ''}</clickhouse>`,
  );
  const url = `http://127.0.0.1:${port}`;
  const options = [`--path=${join(folder, 'data')}`, `--config-file=${config}`, `--http_port=${port}`];
  if (nativePort) options.push(`--tcp_port=${nativePort}`);
  const args = isRelayed
    ? [relay, library, join(folder, 'data'), String(port)]
    : [script, library, '--listen_host=127.0.0.1', ...options];
  const command = [...prefix, 'python3', ...args];
  const isReady = async () => (await fetch(`${url}/ping`)).ok;
  const empty = () => rmSync(join(folder, 'data'), { recursive: true, force: true });
  return Object.assign(serverProcess('ClickHouse', command, isReady), { url, port, empty });
}

/**
 * Servers for the cluster `weir`, not yet started. `more` names further clusters of the same servers, each as a list of
 * shards, and each of those as its servers' numbers.
 */
export async function clickHouseCluster({ folder, shards = 2, replicas = 2, ports, more = {} }) {
  const count = shards * replicas;
  ports ??= await freePorts(2 * count);
  const numbers = (length, first) => Array.from({ length }, (_, index) => first + index);
  const clusters = { weir: numbers(shards, 0).map((shard) => numbers(replicas, shard * replicas)), ...more };
  const replica = (n) => `<replica><host>127.0.1.1</host><port>${ports[count + n]}</port></replica>`;
  const described = Object.entries(clusters).map(
    ([name, all]) =>
      `<${name}>${all.map((shard) => `<shard>${shard.map(replica).join('')}</shard>`).join('')}</${name}>`,
  );
  const xml = { other: `<remote_servers>${described.join('')}</remote_servers>` };
  const servers = await Promise.all(
    numbers(count, 0).map((n) =>
      clickHouseServer({ folder: join(folder, String(n + 1)), port: ports[n], nativePort: ports[count + n], xml }),
    ),
  );
  /** A database on one of the clusters, as `openStore` takes it and as a command does. */
  const at = (database, cluster = 'weir') => {
    const clickhouse = clusters[cluster].flatMap((shard) => shard.map((n) => `${servers[n].url}/${database}`)).join();
    return { clickhouse, cluster, flags: ['--clickhouse', clickhouse, '--cluster', cluster] };
  };
  const each = (action) => () => Promise.all(servers.map((server) => server[action]()));
  return { servers, at, start: each('start'), stop: each('stop') };
}
