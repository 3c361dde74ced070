import { map } from 'rxjs';
import { z } from 'zod';
import { defineOperator } from '../engine/component.js';
import { normalise, tokensOf } from '../store/search-text.js';

export const tokenize = defineOperator({
  name: 'tokenize',
  summary: "Adds a torrent's normalised name and paths, and the substrings of them that the search index holds.",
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
  create: ({ substrings }) =>
    map((torrent) => {
      const name = normalise(torrent.name);
      const nameTokens = tokensOf(name, substrings);
      const paths = torrent.files.filter(({ path }) => path !== torrent.name).map(({ path }) => normalise(path));
      const all = [name, ...paths].join('\n');
      const allTokens = paths.length === 0 ? nameTokens : tokensOf(all, substrings);
      return { ...torrent, search: { name, name_tokens: nameTokens, all, all_tokens: allTokens } };
    }),
});
