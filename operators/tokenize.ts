import { z } from 'zod';
import { atOnce, inSlices, type Work } from '../base/slices.js';
import { defineOperator } from '../engine/component.js';
import { mapAsync } from '../engine/map-async.js';
import type { TokenizedTorrent, Torrent } from '../events/index.js';
import { searchTextOf } from '../store/search/tokenize.js';

/** Up to this many characters take a few milliseconds in any script. */
const QUICK_CHARACTERS = 16_000;
const MOST_WAITING = { torrents: 1000, bytes: 256 * 2 ** 20 };

export const tokenize = defineOperator({
  name: 'tokenize',
  summary: "Adds a torrent's normalised name and paths, and the substrings of them that the search index holds.",
  delivery:
    'Keeps the order. A large torrent is worked on in slices, so that the DHT is still answered, and up to 1,000 ' +
    'live torrents or 256 MiB wait behind it.',
  takes: ['torrent'],
  gives: ['tokenized-torrent'],
  options: {
    substrings: z
      .int()
      .min(0)
      .max(32)
      .default(0)
      .describe('Also emit every substring of each word up to this many characters. No search result depends on it'),
  },
  example: { substrings: 3 },
  create: ({ substrings }, stage) =>
    mapAsync((torrent: Torrent, signal) => inSlices(tokenized(torrent, substrings), signal), {
      shortcut: (torrent) => (isQuick(torrent) ? atOnce(tokenized(torrent, substrings)) : undefined),
      queue: MOST_WAITING.torrents,
      queueBytes: MOST_WAITING.bytes,
      stage,
    }),
});

function* tokenized(torrent: Torrent, substrings: number): Work<TokenizedTorrent> {
  // Six times as quick as a spread with a further field.
  return Object.assign({}, torrent, { search: yield* searchTextOf(torrent, substrings) });
}

function isQuick({ name, files }: Torrent): boolean {
  return files.reduce((characters, { path }) => characters + path.length + 1, name.length) <= QUICK_CHARACTERS;
}
