// A private PostgreSQL, reached through psql on a Unix socket.
import { execFileSync } from 'node:child_process';
import { chownSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { scratch, start } from '../support.mjs';

const DEBIAN = '/usr/lib/postgresql';
/** The whole table and its indexes fit in the cache, and the planner knows it. */
const TUNING = {
  shared_buffers: '4GB',
  effective_cache_size: '16GB',
  work_mem: '256MB',
  maintenance_work_mem: '2GB',
  random_page_cost: '1.1',
  default_statistics_target: '1000',
  jit: 'off',
  fsync: 'off',
  max_wal_size: '8GB',
  autovacuum: 'off',
  listen_addresses: '',
};

function program(name) {
  const [newest] = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];
  return newest ? join(DEBIAN, newest, 'bin', name) : name;
}

export async function startPostgres(folder = scratch()) {
  // PostgreSQL refuses to run as root.
  const user = process.getuid() === 0 ? { uid: 65534, gid: 65534, cwd: folder } : {};
  if (user.uid) chownSync(folder, user.uid, user.gid);
  const data = join(folder, 'data');
  // Under the plain C locale, pg_trgm would ignore every letter that isn't ASCII.
  if (!existsSync(data))
    execFileSync(program('initdb'), ['-D', data, '-U', 'bench', '--locale=C.UTF-8', '--auth=trust', '--no-sync'], user);
  const settings = Object.entries(TUNING).flatMap(([name, value]) => ['-c', `${name}=${value}`]);
  const server = start(program('postgres'), ['-D', data, '-k', folder, ...settings], user);

  /** Runs a script, given as chunks of text, and gives what it printed. */
  async function psql(script) {
    const client = start(program('psql'), [
      '-h',
      folder,
      '-U',
      'bench',
      '-d',
      'postgres',
      '-XqAt',
      '-v',
      'ON_ERROR_STOP=1',
    ]);
    const [{ out }] = await Promise.all([client.ended, pipeline(Readable.from(script), client.stdin)]);
    return out;
  }
  while (!server.output.err.includes('ready to accept')) await Promise.race([sleep(100), server.ended]);
  await psql('CREATE EXTENSION IF NOT EXISTS pg_trgm;');
  const version = (await psql('SHOW server_version;')).split(' ')[0].trim();
  return { name: `PostgreSQL ${version}`, psql, stop: () => (server.kill('SIGINT'), server.ended) };
}

const fold = (text) => text.normalize('NFKC').toLowerCase();

/** Stores torrents with a trigram index on the name and, with `withFiles`, their files with one on the paths. */
export function loadPostgres({ psql }, torrents, withFiles) {
  const list = (values) => `{${values.map((value) => `"${value}"`)}}`;
  function* script() {
    yield `DROP TABLE IF EXISTS torrents;
      CREATE UNLOGGED TABLE torrents (infohash bytea, added timestamptz, name text, size bigint, name_text text, paths text[], sizes bigint[], all_text text);
      COPY torrents FROM STDIN;\n`;
    let lines = '';
    for (const { infohash, time, name, size, files } of torrents) {
      const paths = files.map(({ path }) => path);
      const rest = withFiles
        ? [list(paths), list(files.map((file) => file.size)), fold([name, ...paths].join(' '))]
        : ['\\N', '\\N', '\\N'];
      lines += `${[`\\\\x${infohash}`, time, name, size, fold(name), ...rest].join('\t')}\n`;
      if (lines.length < 1 << 18) continue;
      yield lines;
      lines = '';
    }
    yield `${lines}\\.
      ALTER TABLE torrents ADD PRIMARY KEY (infohash);
      CREATE INDEX ON torrents (added);
      CREATE INDEX ON torrents USING gin (name_text gin_trgm_ops);
      ${withFiles ? 'CREATE INDEX ON torrents USING gin (all_text gin_trgm_ops);' : ''}
      VACUUM ANALYZE torrents;`;
  }
  return psql(script());
}
