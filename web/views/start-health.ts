import { html } from 'hono/html';
import { obstaclesOf, type RunStatus } from '../../services/status/run-status.js';
import type { StoreLocation } from '../../store/open.js';
import { commandFor, PUBLIC_CRAWL } from './commands.js';
import { badge, problems, vitalSigns } from './health.js';
import { empty } from './layout.js';
import { link, plain, type Markup } from './text.js';

/** A crawl that died in the night is still news in the morning. */
const BAD_END_SHOWN_MS = 86_400_000;

/** The runs that go on, and those that have lately ended without being asked to. */
export function runCards(runs: readonly RunStatus[]): Markup[] {
  return runs
    .filter(
      ({ state, updated }) => state !== 'finished' && state !== 'stopped' && Date.now() - updated < BAD_END_SHOWN_MS,
    )
    .map(
      (run) =>
        html`<section class="card health">
          <div class="heading">
            <h2><a href="${link('/pipeline', { run: run.name })}">${plain(run.name)}</a></h2>
            ${badge(run)}
          </div>
          ${problems(run)} ${vitalSigns(run)}
        </section>`,
    );
}

export function noTorrents(runs: readonly RunStatus[], location: StoreLocation): Markup {
  const running = runs.filter(({ state }) => state === 'running');
  if (running.some((run) => obstaclesOf(run).length === 0)) {
    return empty(
      'No torrents yet',
      html`They appear here as they are stored. <a href="/pipeline">Watch the pipeline</a>`,
    );
  }
  if (running.length > 0) return empty('No torrents yet', 'None will come until the problem above is mended.');
  return empty('No torrents yet', 'Fill this store from another terminal, then reload the page.', {
    [commandFor(location, 'sample')]: 'adds a few invented torrents to look at, without the network',
    [commandFor(location, 'import PATH')]: "stores .torrent files, or another crawler's database or dump",
    [commandFor(location, 'replay FILE')]: 'reads a packet capture',
    [commandFor(location, 'run dht')]: PUBLIC_CRAWL,
  });
}
