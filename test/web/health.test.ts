import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { chromiumPath, launchChromium } from '../support/browser.mjs';
import { torrent } from '../support/events.js';
import { describeWith } from '../support/needs.js';
import { project } from '../support/project.js';
import { atEnd, scratch } from '../support/scratch.js';
import { linesOf } from '../support/servers.js';
import { bin, fileWith, set, sql, start, weir } from '../support/weir.js';
import { NASTY, serving } from './site.js';

const PATIENCE = { timeout: 60_000 };
const piped = (data, ...words) => ['run', 'jsonl', '--set', 'paths=-', '--data', data, ...words];
const torrents = (count) => linesOf(Array.from({ length: count }, (_, n) => torrent(n)));

async function get(url) {
  const reply = await fetch(url);
  return [reply.status, await reply.text()];
}

describeWith(chromiumPath, 'apt install chromium')('health in a browser', () => {
  let browser;
  let page;
  const soon = (selector) => expect.poll(() => page.locator(selector).allInnerTexts(), PATIENCE);
  const isLost = () => page.locator('#lost').isVisible();
  beforeAll(async () => {
    browser = await launchChromium();
    page = await browser.newPage();
  });
  afterAll(() => browser.close());

  it('tells a suspended run, shows its final figures, and follows the next run on the port', async () => {
    const data = scratch();
    const first = await serving(piped(data, '--serve', '0'));
    await page.goto(`${first.url}/pipeline`);
    first.kill('SIGSTOP');
    await expect.poll(isLost, PATIENCE).toBe(true);
    await soon('.lead .state').toEqual(['Not responding']);
    first.kill('SIGCONT');
    await soon('.lead .state').toEqual(['Running']);

    first.stdin.end(torrents(492));
    expect((await first.ended).code).toBe(0);
    await soon('.lead .state').toEqual(['Finished']);
    await soon('[data-stage="torrents/clickhouse"] :is([data-label=Out], [data-label=Queued])').toEqual(['492', '0']);
    await page.waitForEvent('requestfailed');
    expect(await isLost()).toBe(false);

    const second = await serving(piped(data, '--serve', new URL(first.url).port, '--name', 'second'));
    await soon('h1').toEqual(['Pipeline second']);
    expect(await page.title()).toBe('Pipeline second · Weir');
    await second.stop('SIGKILL');
    await expect.poll(isLost, PATIENCE).toBe(true);
  });

  it('says on every page, in the metrics and to a probe that a crawl gets no answer', async () => {
    const deaf = createSocket('udp4').bind(0, '127.0.0.1');
    await once(deaf, 'listening');
    atEnd(() => deaf.close());
    const data = scratch();
    const { url } = await serving(['serve', '--port', '0', '--data', data]);
    expect(await get(`${url}/readyz`)).toEqual([200, 'ready\n']);
    expect(await get(`${url}/readyz?run=dht`)).toEqual([503, 'no such run\n']);

    const alone = { host: '127.0.0.1', port: 0, nodes: 1, allow_private: true, max_size: '1GB' };
    const crawl = start([
      'run',
      'dht',
      ...set({ ...alone, bootstrap: `127.0.0.1:${deaf.address().port}` }),
      '--data',
      data,
    ]);
    await page.goto(`${url}/pipeline`);
    await soon('.lead .state').toEqual(['Not working']);
    await soon('.health').toEqual([
      expect.stringMatching(/Torrents a minute\s+0[^]*of 9\d\d.* MiB[^]*Held up by\s+sightings\/dht/),
    ]);
    await page.goto(url);
    await soon('.notice.bad').toEqual([expect.stringMatching(/bootstrap[^]*UDP/)]);
    expect(await page.locator('main').innerText()).not.toContain('They appear here');
    expect(await get(`${url}/readyz`)).toEqual([503, 'dht: sightings/dht not joined\n']);
    const [, metrics] = await get(`${url}/metrics`);
    expect(metrics).toContain('weir_ready{pipeline="dht"} 0\n');
    expect(metrics).toMatch(/^weir_alert\{pipeline="dht",stage="sightings\/dht",.*remedy=".+",stops_work="true"} 1$/m);

    await page.goto(`${url}/pipeline`);
    crawl.kill('SIGSTOP');
    await soon('.lead .state').toEqual(['Not responding']);
    crawl.kill('SIGCONT');
    await crawl.stop();
    await soon('.lead .state').toEqual(['Stopped']);
    expect(await get(`${url}/readyz`)).toEqual([200, 'ready\n']);
  });

  it("shows another process's failures as text, and why a run failed", async () => {
    const data = scratch();
    const { url } = await serving(['serve', '--port', '0', '--data', data]);
    await weir('import', fileWith('rows.jsonl', JSON.stringify({ hash: NASTY.slice(0, 50) })), '--data', data);
    await page.goto(`${url}/pipeline`);
    await soon('.incidents bdi').toEqual([expect.stringMatching(/rows.jsonl:1: hash: expected .*<img src=x/)]);
    expect((await get(`${url}/metrics`))[1]).toMatch(
      /^weir_last_failure_timestamp_seconds\{pipeline="import",.*rows.jsonl:1/m,
    );

    const pipeline = `streams: { a: { source: { jsonl: { paths: ['${fileWith('a', torrents(1))}'] } }, sinks: [{ jsonl: { path: '${data}' } }] } }`;
    expect((await weir('run', fileWith('broken.yaml', pipeline), '--data', data)).code).not.toBe(0);
    await soon('.notice.bad').toEqual([expect.stringMatching(/^The run failed: .*directory/)]);
    await soon('.runs span').toEqual(['import Finished']);
  });

  it('offers commands that fill the store that it shows', async () => {
    const data = join(scratch(), "it's here");
    await page.goto((await serving(['serve', '--port', '0', '--data', data])).url);
    const [commands, effects] = await Promise.all(
      ['dt', 'dd'].map((part) => page.locator(`.empty ${part}`).allInnerTexts()),
    );
    expect(effects[commands.findIndex((command) => command.includes('run dht'))]).toContain('your IP address');
    const sample = commands.find((command) => command.startsWith('weir sample'));
    await project({}).run('sh', ['-c', sample.replace('weir', `"${process.execPath}" "${bin}"`)]);
    expect(await sql(data, 'SELECT count() > 0 AS filled FROM torrents')).toEqual([{ filled: 1 }]);
  });
});
