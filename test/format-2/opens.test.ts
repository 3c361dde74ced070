import { expect, it } from 'vitest';
import { describeFormat } from '../support/formats/opens.js';
import { atEnd, scratch } from '../support/scratch.js';
import { fileWith, set, sql, weir } from '../support/weir.js';
import { item, startSite } from './site.mjs';
import { PURGED, VIEWS, WATCH } from './views.mjs';

// make.mjs shows how the archive was made.
const archive = new URL('saved.tar.gz', import.meta.url);
const at = describeFormat({ format: 2, archive, views: VIEWS, replayFlags: set({ messages: true }) });

it('goes on from its own table, positions, dead letters and purge, in the folder and in the backup', async () => {
  const restored = scratch();
  await weir('restore', at('backup'), '--data', restored);
  // Had the feed lost its position, the new prices would replace the stored ones.
  const site = await startSite({ items: [item(1, '9'), item(2, '9'), item(3, '9'), item(4, '4')] });
  atEnd(() => site.close());
  for (const data of [at('data'), restored]) {
    const run = async (...args) => expect(await weir(...args, '--data', data)).toMatchObject({ code: 0 });
    await run('run', at('prices.yaml'));
    await run('dead-letters', 'retry', at('prices.yaml'), ...set({ price: 'double(price.replace(",", "."))' }));
    expect(await sql(data, 'SELECT id, toDayOfMonth(time) AS day, title, price, tags FROM prices ORDER BY id')).toEqual(
      [1.5, 1.5, 2.5, 4].map((price, n) => ({ id: n + 1, day: n + 1, title: `item ${n + 1}`, price, tags: ['a'] })),
    );
    await run('run', 'watch', ...set(WATCH));
    expect(site.posts).toEqual([]);
    await run('import', fileWith('again.jsonl', JSON.stringify(PURGED)));
    expect(await sql(data, `SELECT name FROM torrents WHERE infohash = '${PURGED.infohash}'`)).toEqual([]);
  }
});
