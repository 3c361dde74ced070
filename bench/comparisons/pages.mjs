// What the pages add to a search in a large store: the counts, a title's page, and a removal with its undo.
import { setTimeout as sleep } from 'node:timers/promises';
import { queries } from '../search/corpus.mjs';
import { shares, spread, weirStore } from '../search/stores.mjs';
import { serveWeir } from '../search/weir.mjs';

const TITLES = 20;

export default async function ({ full }) {
  const server = await serveWeir(await weirStore(full ? 5_000_000 : 100_000, full));
  async function ask(path, body) {
    const began = performance.now();
    const post = body && {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    };
    const reply = await fetch(new URL(path, server.url), post);
    const text = await reply.text();
    if (!reply.ok) throw new Error(`${path}: status ${reply.status}`);
    return { ms: performance.now() - began, text };
  }

  // Each query is asked once, by turns of the page and of the API, so that no cache helps either.
  const [pages, answers, titles] = [[], [], new Set()];
  for (const [index, q] of Object.values(queries()).flat().entries()) {
    const { ms, text } = await ask(`${index % 2 ? '/api/v1' : ''}/search?${new URLSearchParams({ q })}`);
    (index % 2 ? answers : pages).push(ms);
    const [title] = /\/titles\/[^"]+/.exec(text) ?? [];
    if (title) titles.add(title);
  }
  const titlePages = [];
  for (const path of [...titles].slice(0, TITLES)) titlePages.push((await ask(path)).ms);

  const [{ infohash }] = JSON.parse((await ask('/api/v1/search?sort=announces')).text).torrents;
  const torrent = `/api/v1/torrents/${infohash}`;
  const before = await ask(torrent);
  const began = performance.now();
  const removal = await ask('/removals', { infohash });
  while ((await fetch(new URL(torrent, server.url))).ok) await sleep(500);
  const erasing = performance.now() - began;
  const undo = await ask('/removals/undo', { infohash });
  if ((await ask(torrent)).text !== before.text) throw new Error('the undo gave another torrent back');
  await server.stop();
  return [
    ...shares('a page of results', (share) => ({
      weir: spread(pages)[share],
      beside: 'the API',
      other: spread(answers)[share],
    })),
    ...shares("a title's page", (share) => ({ weir: spread(titlePages)[share] })),
    { what: 'seconds to remove the most announced torrent', weir: removal.ms / 1000 },
    { what: 'seconds until it is erased', weir: erasing / 1000 },
    { what: 'seconds to undo that', weir: undo.ms / 1000 },
  ];
}
