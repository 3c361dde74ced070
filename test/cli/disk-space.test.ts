import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { selectRows } from '../../store/connection/connection.js';
import { storeUsage } from '../../store/upkeep/usage.js';
import { hashOf, sighting, T0, torrent } from '../support/events.js';
import { describeWith } from '../support/needs.js';
import { atEnd, scratch } from '../support/scratch.js';
import { largeTorrent, linesOf, pipelineOf, range } from '../support/servers.js';
import { testStore } from '../support/stored.js';
import { fileWith, rows, start, weir } from '../support/weir.js';

const storing = (paths, options) =>
  pipelineOf({
    all: {
      source: { jsonl: { paths, types: ['torrent'] } },
      operators: ['tokenize'],
      sinks: [{ clickhouse: options }],
    },
  });

describe('at max_size', async () => {
  const { data, connection, add } = await testStore();
  const has = async (n) =>
    (await selectRows(connection, { sql: `SELECT 1 FROM torrents WHERE infohash = '${hashOf(n)}'` })).length === 1;
  const bytes = async () => (await storeUsage(connection, data)).bytes;

  it('a paused run keeps its page up, and goes on when there is space', async () => {
    await add([torrent(1000)]);
    const filler = join(data, 'dead-letters', 'old.jsonl');
    mkdirSync(join(data, 'dead-letters'));
    writeFileSync(filler, Buffer.alloc(2_000_000));
    const pipeline = storing(['-'], { max_size: '1MB', when_full: 'pause', batch_time: '10ms' });
    const run = start(['run', pipeline, '--data', data, '--serve', '0']);
    run.stdin.write(linesOf([torrent(1001)]));
    await expect.poll(() => run.output.err).toContain('Pausing until there is space');
    const [url] = /http:\/\/127\.0\.0\.1:\d+/.exec(run.output.err);
    expect(await (await fetch(`${url}/?q=torrent`)).text()).toContain(hashOf(1000));
    expect(await has(1001)).toBe(false);
    rmSync(filler);
    await expect.poll(() => has(1001)).toBe(true);
    expect(await run.stop()).toMatchObject({ code: 0, err: expect.stringContaining('the store has space again') });
  });

  it('evicting removes the torrents not seen for longest, and all that is known of them', async () => {
    await add(range(100).map((n) => largeTorrent(n, 100)));
    // The first that were added are the last that were seen.
    await add(range(10).map((n) => sighting(n, { time: T0 + 1e9 })));
    const cap = Math.floor((await bytes()) * 0.8);
    const latest = fileWith('in.jsonl', linesOf([torrent(2000)]));
    const run = await weir('run', storing([latest], { max_size: `${cap}B`, when_full: 'evict' }), '--data', data);
    expect(run).toMatchObject({ code: 0, err: expect.stringMatching(/removed the \d+ torrents not seen for longest/) });
    expect(await bytes()).toBeLessThan(cap);
    const left = new Set(
      (await rows('search', 'torrent', '--limit', '999', '--data', data)).map((row) => row.infohash),
    );
    const evicted = range(100).filter((n) => !left.has(hashOf(n)));
    expect(evicted.length).toBeGreaterThan(20);
    expect(evicted.length).toBeLessThan(50);
    expect(evicted).toEqual(range(evicted.length, 10));
    expect(await has(2000)).toBe(true);
    expect(await selectRows(connection, { sql: 'SELECT count() AS n FROM _search' })).toEqual([{ n: left.size }]);
  });
});

const hasMounts = spawnSync('unshare', ['-rm', 'mount', '-t', 'tmpfs', 'disk', scratch()]).status === 0;

describeWith(hasMounts, 'Linux with user namespaces, for a small disk')('on a full disk', () => {
  it('a run waits for space, and sql answers in full or gives the cause', async () => {
    const folder = scratch();
    const keeper = spawn('unshare', ['-rm', 'sh', '-c', 'mount -t tmpfs -o size=24m disk "$0" && echo && cat', folder]);
    atEnd(() => keeper.kill());
    await once(keeper.stdout, 'data');
    const inside = (...args) => {
      const entering = ['-t', keeper.pid, '-U', '-m', '--preserve-credentials', process.execPath];
      return start([...args, '--data', join(folder, 'data')], { prefix: ['nsenter', ...entering] });
    };
    const count = async () => (await inside('sql', 'SELECT count() FROM torrents', '--format', 'csv').ended).out;
    const run = inside('run', storing(['-'], { batch_time: '10ms' }));
    run.stdin.write(linesOf([torrent(1)]));
    await expect.poll(count).toBe('count()\n1\n');

    const filler = `/proc/${keeper.pid}/root${folder}/filler`;
    expect(() => writeFileSync(filler, Buffer.alloc(24 * 2 ** 20))).toThrow('ENOSPC');
    run.stdin.write(linesOf([torrent(2)]));
    await expect.poll(() => run.output.err).toMatch(/no space left.*trying again/);
    expect(await count()).toBe('count()\n1\n');
    const toFile = await inside('sql', `SELECT name FROM torrents INTO OUTFILE '${folder}/out.csv'`).ended;
    expect(toFile).toMatchObject({ code: 1, err: expect.stringContaining('no space left') });

    rmSync(filler);
    run.stdin.end();
    expect(await run.ended).toMatchObject({ code: 0 });
    expect(await count()).toBe('count()\n2\n');
  });
});

/** A memory cgroup, where the rights allow it. In version 1 of cgroups it lies inside this process's own. */
function limitedGroup(bytes) {
  const own = existsSync('/proc/self/cgroup') && /:memory:(.*)/.exec(readFileSync('/proc/self/cgroup', 'utf8'))?.[1];
  const group = join('/sys/fs/cgroup', own ? `memory/${own}` : '', `weir-test-${process.pid}`);
  try {
    mkdirSync(group);
    atEnd(() => rmdirSync(group));
    writeFileSync(join(group, own ? 'memory.limit_in_bytes' : 'memory.max'), String(bytes), { flag: 'r+' });
    return group;
  } catch {
    return undefined;
  }
}
const group = limitedGroup(2 ** 30);

describeWith(group, 'root on Linux, for a memory cgroup')('with 1 GB of memory', () => {
  it('a query that needs more is refused, and the run goes on', async () => {
    const data = scratch();
    const prefix = ['sh', '-c', 'echo $$ > "$0/cgroup.procs" && exec "$@"', group, process.execPath];
    const run = start(['run', storing(['-'], { batch_time: '10ms' }), '--data', data], { prefix });
    await expect.poll(() => existsSync(join(data, 'weir.sock'))).toBe(true);
    const query = 'SELECT length(groupArray(repeat(toString(number), 100))) FROM numbers(10000000)';
    const refused = await start(['sql', query, '--data', data], { prefix }).ended;
    expect(refused).toMatchObject({ code: 1, err: expect.stringMatching(/memory limit/i) });
    run.stdin.end(linesOf([torrent(1)]));
    expect(await run.ended).toMatchObject({ code: 0 });
  });
});
