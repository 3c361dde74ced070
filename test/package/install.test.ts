import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, it } from 'vitest';
import { SELECTORS } from '../support/friend-site.js';
import { project } from '../support/project.js';
import { scratch } from '../support/scratch.js';
import { describeWithClickHouse, sharedDatabase } from '../support/servers.js';
import { describeWithLibtorrent, startSwarm } from '../support/swarm.js';
import { parseLines, root, set } from '../support/weir.js';

const SUCCESS = { code: 0 };
const sources = {};

beforeAll(() => {
  const [repository, folder] = [scratch(), scratch()];
  const git = (cwd, ...args) => execFileSync('git', args, { cwd, encoding: 'utf8' });
  // A repository of the working tree, so that what is not yet committed is tested too.
  for (const file of git(root, 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0')) {
    if (file && existsSync(join(root, file))) cpSync(join(root, file), join(repository, file));
  }
  git(repository, 'init', '-q');
  git(repository, 'add', '-A');
  git(repository, '-c', 'user.name=test', '-c', 'user.email=test@localhost', 'commit', '-qm', 'Test');
  const packed = execFileSync('npm', ['pack', '--silent', '--ignore-scripts', '--pack-destination', folder], {
    cwd: root,
  });
  sources.tarball = join(folder, packed.toString().trim().split('\n').at(-1));
  sources['git URL'] = `git+${pathToFileURL(repository).href}`;
});

async function install(source, ...args) {
  const user = project({ 'package.json': '{ "private": true, "type": "module" }' });
  const { code, err } = await user.run('npm', [
    'install',
    '--prefer-offline',
    '--no-audit',
    '--no-fund',
    sources[source],
    ...args,
  ]);
  if (code !== 0) throw new Error(`npm install failed: ${err}`);
  user.weir = (...words) => user.run(process.execPath, ['node_modules/.bin/weir', ...words]);
  user.rows = async (...words) => parseLines((await user.weir(...words, '--format', 'jsonl')).out);
  return user;
}

describe.each(['tarball', 'git URL'])('installed from a %s', (source) => {
  let user;
  beforeAll(async () => void (user = await install(source, '@types/node@20')));

  it('runs the sample, a report and the web page', async () => {
    expect(await user.run('node_modules/.bin/weir', ['sample'])).toMatchObject({
      ...SUCCESS,
      out: expect.stringContaining('Harbour'),
    });
    expect(await user.weir('report', 'clients', '--data', 'weir-sample-data')).toMatchObject(SUCCESS);
    const server = user.weir('serve', '--port', '0', '--data', 'weir-sample-data');
    await expect.poll(() => server.output.err).toContain('http://');
    const [url] = /http:\/\/[\d.:]+/.exec(server.output.err);
    const [, style] = /href="([^"]+\.css[^"]*)"/.exec(await (await fetch(url)).text());
    expect((await fetch(new URL(style, url))).status).toBe(200);
    const { imports } = JSON.parse(
      /<script type="importmap".*?>(.*?)<\/script>/.exec(await (await fetch(`${url}/sql`)).text())[1],
    );
    expect(Object.keys(imports)).toEqual(expect.arrayContaining(['echarts', '@codemirror/state', 'style-mod']));
    for (const path of [...Object.values(imports), '/static/sql/main.js'])
      expect((await fetch(new URL(path, url), { method: 'HEAD' })).status, path).toBe(200);
    server.child.kill();
    await server;
  });

  it('crawls a site', async () => {
    const site = user.run(process.execPath, ['node_modules/weir/examples/friend-site.mjs', '0']);
    await expect.poll(() => site.output.out).toContain('\n');
    const url = site.output.out.trim().replace('Otter', '{user}');
    expect(await user.weir('run', 'friends', ...set({ url, root: 'Otter', delay: 0, ...SELECTORS }))).toMatchObject(
      SUCCESS,
    );
    expect(await user.rows('path', 'Wolf')).toMatchObject([{ level: 3 }]);
  });

  describeWithLibtorrent('on a private DHT', () => {
    it('crawls it', async () => {
      const { bootstrap, torrents } = await startSwarm({ nodes: 4, torrents: 2 });
      const crawl = user.weir(
        'run',
        'dht',
        ...set({ host: '127.0.0.1', port: 0, nodes: 2, bootstrap, allow_private: true }),
      );
      const names = async () => (await user.rows('sql', 'SELECT name FROM torrents')).map(({ name }) => name).sort();
      await expect.poll(names, { interval: 1000 }).toEqual(torrents.map(({ name }) => name).sort());
      crawl.child.kill();
      expect(await crawl).toMatchObject(SUCCESS);
    });
  });

  it('tests and runs a plug-in', async () => {
    await user.weir('init', 'plugin');
    expect(readFileSync(user.path('plugin.yaml'), 'utf8')).toContain(
      '$schema=./node_modules/weir/pipeline.schema.json',
    );
    expect(existsSync(user.path('node_modules/weir/pipeline.schema.json'))).toBe(true);
    expect(await user.weir('test')).toMatchObject({ ...SUCCESS, err: '2 passed, 0 failed\n' });
    expect(parseLines((await user.weir('run', 'plugin.yaml')).out)).toHaveLength(28);
  });

  it('gives a TypeScript program its types', async () => {
    user.write(
      'main.ts',
      `import { filter } from 'rxjs';
      import { capture, clickhouse, dedupe, dht, jsonlSink, rateLimit, resolve, runPipeline, select, tokenize } from 'weir';
      export function neverCalled() {
        const torrents = dht({ nodes: 8 }).pipe(
          dedupe({ by: ['infohash'] }), filter(({ kind }) => kind === 'announce'), rateLimit({ rate: '50/s' }), resolve());
        torrents.pipe(tokenize(), filter(({ search }) => search.name !== ''), clickhouse());
        // @ts-expect-error: not tokenized
        torrents.pipe(clickhouse());
        // @ts-expect-error: traffic can't be resolved
        dht({ traffic: true }).pipe(resolve());
        // @ts-expect-error: no such option
        dht({ nods: 8 });
        // @ts-expect-error: no sink
        void runPipeline(torrents);
      }
      const sightings = capture({ paths: ['node_modules/weir/sample/base.pcap.gz'] });
      await runPipeline(sightings.pipe(select({ fields: ['kind'] }), jsonlSink()));`,
    );
    expect(await user.compile('main.ts')).toMatchObject({ ...SUCCESS, out: '' });
    expect(parseLines((await user.run(process.execPath, ['main.js'])).out)).toHaveLength(1533);
  });
});

describeWithClickHouse('installed where chdb has no build', () => {
  it('says to use --clickhouse, which works', { timeout: 600_000 }, async () => {
    const user = await install('tarball', '--os=win32');
    expect(await user.weir('sample')).toMatchObject({ code: 1, err: expect.stringContaining('--clickhouse URL') });
    const url = await sharedDatabase();
    expect(await user.weir('sample', '--clickhouse', url)).toMatchObject({
      ...SUCCESS,
      out: expect.stringContaining('Harbour'),
    });
  });
});
