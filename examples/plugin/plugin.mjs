// A plug-in exports events and components, made with the functions that Weir's own use. It needs nothing installed.
import { extname } from 'node:path';
import { defineEvent, defineOperator, transform, z } from 'weir';

export const format = defineEvent({
  type: 'format',
  // Every event also has a `type` and a `time`.
  fields: { infohash: z.string(), name: z.string(), format: z.string() },
  key: ({ infohash }) => infohash,
  // Where the clickhouse sink keeps it. Read it with: weir sql "SELECT * FROM formats"
  table: {
    name: 'formats',
    key: ['infohash'],
    columns: { infohash: 'String', time: 'DateTime', name: 'String', format: 'LowCardinality(String)' },
  },
});

export const mainFormat = defineOperator({
  name: 'main-format',
  summary: "Names the file extension that holds most of a torrent's bytes.",
  takes: ['torrent'],
  gives: ['format'],
  options: {
    min_share: z.number().min(0).max(1).default(0.5).describe('With a smaller share of the bytes, it is "mixed"'),
  },
  example: { min_share: 0.8 },
  // Give an event, a list or nothing. For asynchronous work use mapAsync, and for groups of events batch.
  create: ({ min_share }) =>
    transform(({ time, infohash, name, size, files }) => {
      const bytes = new Map();
      for (const file of files) {
        const extension = extname(file.path).slice(1).toLowerCase() || 'none';
        bytes.set(extension, (bytes.get(extension) ?? 0) + file.size);
      }
      const [largest, most] = [...bytes].sort((a, b) => b[1] - a[1])[0] ?? ['none', 0];
      return { type: 'format', time, infohash, name, format: most >= min_share * size ? largest : 'mixed' };
    }),
});
