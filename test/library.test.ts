import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { filter, map, pipe } from 'rxjs';
import { describe, expect, it } from 'vitest';
import { catalogue } from '../catalogue.js';
import * as weir from '../index.js';
import { sighting } from './support/events.js';
import { project } from './support/project.js';
import { scratch } from './support/scratch.js';
import { bin, parseLines, root } from './support/weir.js';

const { defineSink, defineSource, fanOut, mapAsync, rateLimit, runPipeline } = weir;

it('exports what it promises, and every component', async () => {
  const released =
    'RejectedError UnavailableError WeirError batch block byteSize capture clickhouse dedupe defineEvent defineOperator ' +
    'defineSink defineSource dht duration fanOut fetchPage filterEvents friends fromJson hold holdPosition jsonlSink ' +
    'jsonlSource kafkaSink kafkaSource magnets mapAsync openPosition queryStore rate rateLimit resolve runPipeline ' +
    'sampleEvents scrape select toJson tokenize torrentFiles z';
  expect(Object.keys(weir)).toEqual(expect.arrayContaining(released.split(' ')));
  const components = await Promise.all(catalogue.map(({ load }) => load()));
  expect(components.map(({ definition }) => definition)).toMatchObject(
    catalogue.map(({ role, name }) => ({ role, name })),
  );
  expect(components.filter((component) => !Object.values(weir).includes(component))).toEqual([]);
});

it.each([
  [
    'importing it',
    ['--input-type=module', '-e', `import ${JSON.stringify(pathToFileURL(join(root, 'dist/index.js')))}`],
    [],
  ],
  ['--help', [bin, '--help'], []],
  ['check', [bin, 'check', 'dht', 'split-resolver', 'split-store'], []],
  ['test', [bin, 'test', 'split-store'], []],
  ['sql, by contrast,', [bin, 'sql', 'SELECT 1'], ['chdb']],
])('%s loads only the heavy packages that it needs', async (_, args, expected) => {
  // All three are CommonJS, so they show in its cache however they were imported.
  const user = project({ 'spy.cjs': "process.on('exit', () => console.error(Object.keys(require.cache).join(' ')));" });
  const { code, err } = await user.run(process.execPath, ['--require', './spy.cjs', ...args]);
  expect(code).toBe(0);
  expect(['chdb', 'kafkajs', '@clickhouse/client'].filter((name) => err.includes(`node_modules/${name}/`))).toEqual(
    expected,
  );
});

describe('runPipeline', () => {
  function setUp(count, options = {}) {
    const spec = { summary: '', options: {}, example: {} };
    const state = { starts: 0, committed: [], early: [], stored: { a: [], b: [] }, data: scratch() };
    const source = defineSource({
      ...spec,
      name: 'numbers',
      gives: ['sighting'],
      async run(_, outlet) {
        state.starts++;
        for (let n = 0; n < count; n++) {
          await outlet.deliver([sighting(n)], () => {
            state.committed.push(n);
            if (!state.stored.b.includes(n)) state.early.push(n);
          });
        }
        await outlet.settled();
      },
    })();
    const sink = (name) =>
      defineSink({
        ...spec,
        name,
        takes: ['sighting'],
        open: () => ({ write: async (events) => void state.stored[name].push(...events.map(({ id }) => id)) }),
      })();
    const log = { info() {}, warn() {} };
    const run = (...operators) => runPipeline(source.pipe(...operators), { data: state.data, log, ...options });
    return Object.assign(state, { sink, run });
  }

  it('fans out from one source, and commits only what the slower branch has stored', async () => {
    const test = setUp(50);
    const slowly = mapAsync((event) => setTimeout(1, event), { concurrency: 4 });
    const stages = await test.run(
      fanOut(
        pipe(
          filter(({ id }) => id % 2 === 0),
          test.sink('a'),
        ),
        pipe(slowly, test.sink('b')),
      ),
    );
    expect(test).toMatchObject({ starts: 1, early: [] });
    expect([test.stored.a.length, test.stored.b.length, test.committed.length]).toEqual([25, 50, 50]);
    expect(stages).toContainEqual({ id: 'b', in: 50, out: 50, dropped: 0, failed: 0 });
  });

  it('on a stop leaves queued work uncommitted, and until then holds its name', async () => {
    const stop = new AbortController();
    const test = setUp(5, { signal: stop.signal });
    const running = test.run(fanOut(test.sink('a'), pipe(rateLimit({ rate: '1/h' }), test.sink('b'))));
    await expect.poll(() => test.stored.a).toHaveLength(5);
    await expect(test.run(test.sink('a'))).rejects.toThrow('already running');
    stop.abort();
    await running;
    expect(test).toMatchObject({ committed: [0], stored: { b: [0] } });
  });

  it('sends an event whose asynchronous work throws to the dead letters', async () => {
    const test = setUp(3);
    await test.run(
      mapAsync((event) => (event.id === 1 ? Promise.reject(new Error('no')) : Promise.resolve(event))),
      test.sink('b'),
    );
    expect(test.stored.b).toEqual([0, 2]);
    const letters = parseLines(readFileSync(join(test.data, 'dead-letters/pipeline.jsonl'), 'utf8'));
    expect(letters).toMatchObject([{ reason: 'no', event: { id: 1 } }]);
  });

  it('fails, with nothing committed, when an RxJS operator throws or no sink follows', async () => {
    const test = setUp(3);
    await expect(
      test.run(
        map(() => JSON.parse('{')),
        test.sink('b'),
      ),
    ).rejects.toThrow(SyntaxError);
    await expect(test.run()).rejects.toThrow('without reaching a sink');
    expect(test.committed).toEqual([]);
  });

  it('writes what it has on SIGTERM', async () => {
    const user = project({
      'main.js': `import { defineSource, jsonlSink, runPipeline } from 'weir';
        const run = (_, outlet) => new Promise((ended) => {
          const timer = setTimeout(ended, 1e6);
          outlet.signal.onabort = () => ended(clearTimeout(timer));
          outlet.emit({ type: 'row', time: 0, key: '', fields: { n: 1 } });
          console.error('emitted');
        });
        await runPipeline(defineSource({ name: 'one', options: {}, run })().pipe(jsonlSink({ batch_time: '1h' })));`,
    }).linkPackages();
    const running = user.run(process.execPath, ['main.js']);
    await expect.poll(() => running.output.err).toContain('emitted');
    running.child.kill('SIGTERM');
    expect(await running).toMatchObject({ code: 0, out: '{"n":1}\n' });
  });
});
