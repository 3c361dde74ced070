/** A plug-in in one file, with an event and a table of its own. `table` is added to the table's definition. */
export const articlesPlugin = (table = '') => `
import { map } from 'rxjs';
import { defineEvent, defineOperator, defineSource, mapAsync, openPosition, queryStore, z } from 'weir';
export const article = defineEvent({
  type: 'article',
  fields: { url: z.string(), wordCount: z.int(), reader: z.string().optional() },
  key: ({ url }) => url,
  addresses: ['reader'],
  testDefaults: (number) => ({ url: 'page-' + number, wordCount: 0 }),
  table: { name: 'articles', key: ['url'], columns: { url: 'String', time: 'DateTime', wordCount: 'UInt16' }, ${table} },
});
export const articles = defineSource({
  name: 'articles', summary: 'Gives the next three.', gives: ['article'], options: {}, example: {},
  async run(_, outlet, stage) {
    const position = await openPosition(stage);
    for (let n = position.value ?? 0, end = n + 3; n < end; n++) {
      const event = { type: 'article', time: 1767225600123456 + n, url: 'page-' + n, wordCount: 100 * n, reader: '10.0.0.1' };
      await outlet.deliver([event], () => position.save(n + 1));
    }
  },
});
export const picky = defineOperator({
  name: 'picky', summary: 'Throws on the second.', options: {}, example: {},
  create: () => map((event) => (event.url === 'page-1' ? JSON.parse('') : event)),
});
export const longer = defineOperator({
  name: 'longer', summary: 'Counts the stored articles that are longer.', takes: ['article'], gives: ['row'], options: {}, example: {},
  create: (_, stage) => mapAsync(async ({ time, url, wordCount }) => {
    const [fields] = await queryStore(stage, 'SELECT count() AS longer FROM articles WHERE wordCount > {words:UInt32}', { words: wordCount });
    return { type: 'row', time, key: url, fields };
  }, { stage }),
});`;

export const withArticles = (stream) => JSON.stringify({ plugins: ['./articles.mjs'], streams: { s: stream } });
