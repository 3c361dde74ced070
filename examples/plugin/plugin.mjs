// A plug-in exports components, made with the functions that Weir's own use. It needs nothing installed.
import { extname } from 'node:path';
import { map } from 'rxjs';
import { defineOperator, z } from 'weir';

export const mainFormat = defineOperator({
  name: 'main-format',
  summary: "Names the file extension that holds most of a torrent's bytes.",
  takes: ['torrent'],
  gives: ['row'],
  options: {
    min_share: z.number().min(0).max(1).default(0.5).describe('With a smaller share of the bytes, it is "mixed"'),
  },
  example: { min_share: 0.8 },
  // Any of RxJS's synchronous operators will do. For asynchronous work, use Weir's mapAsync.
  create: ({ min_share }) =>
    map(({ time, infohash, name, size, files }) => {
      const bytes = new Map();
      for (const file of files) {
        const format = extname(file.path).slice(1).toLowerCase() || 'none';
        bytes.set(format, (bytes.get(format) ?? 0) + file.size);
      }
      const [largest, most] = [...bytes].sort((a, b) => b[1] - a[1])[0] ?? ['none', 0];
      const format = most >= min_share * size ? largest : 'mixed';
      return { type: 'row', time, key: infohash, fields: { name, format } };
    }),
});
