// Makes docs/search.png and docs/sql.png from the sample data. It needs a build, and Chromium with fonts for CJK and emoji.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { launchChromium } from '../test/support/browser.mjs';

const weir = 'dist/cli/weir.cjs';
const data = mkdtempSync(join(tmpdir(), 'weir-screenshot-'));
execFileSync(process.execPath, [weir, 'sample', '--data', data], { stdio: 'ignore' });
const server = spawn(process.execPath, [weir, 'serve', '--port', '0', '--data', data], { env: {} });
const browser = await launchChromium();
try {
  const [url] = /http\S+/.exec(await once(server.stderr, 'data'));
  const page = await browser.newPage({ viewport: { width: 1000, height: 610 } });
  await page.goto(`${url}search?q=ar&sort=announces`);
  await page.screenshot({ path: 'docs/search.png' });
  const q =
    'SELECT toStartOfSecond(time) AS second, kind, count() AS seen\nFROM sightings GROUP BY second, kind ORDER BY second';
  await page.setViewportSize({ width: 1100, height: 760 });
  await page.goto(`${url}sql?${new URLSearchParams({ q, chart: 'line', x: 'second', y: 'seen', by: 'kind' })}`);
  await page.locator('#chart svg').waitFor();
  await page.screenshot({ path: 'docs/sql.png' });
} finally {
  await browser.close();
  server.kill();
  await once(server, 'exit');
  rmSync(data, { recursive: true });
}
