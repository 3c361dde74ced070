import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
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

/** A ClickHouse server on loopback, not yet started. `users` maps names to passwords, and `prefix` wraps its command. */
export async function clickHouseServer({ folder, port, users = {}, prefix = [] }) {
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
    `<clickhouse><users_config>${config}</users_config><profiles><default/></profiles>` +
      `<users>${accounts.join('')}</users></clickhouse>`,
  );
  const url = `http://127.0.0.1:${port}`;
  const options = [`--path=${join(folder, 'data')}`, `--config-file=${config}`, `--http_port=${port}`];
  const args = isRelayed
    ? [relay, library, join(folder, 'data'), String(port)]
    : [script, library, '--listen_host=127.0.0.1', ...options];
  const command = [...prefix, 'python3', ...args];
  const isReady = async () => (await fetch(`${url}/ping`)).ok;
  return Object.assign(serverProcess('ClickHouse', command, isReady), { url, port });
}
