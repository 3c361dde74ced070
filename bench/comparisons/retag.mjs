// Every stored torrent through `torrents`, `map` and `clickhouse`, beside the import that brought them, and its peak
// memory beside a tenth of the torrents.
import { deepStrictEqual } from 'node:assert';
import { createWriteStream, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { measureWeir } from '../measure.mjs';
import { torrents } from '../search/corpus.mjs';
import { scratch, sql } from '../support.mjs';

const MEAN_FILES = 3;
const operators = [{ map: { set: { shelf: 'size(name) % 2 == 0 ? "even" : "odd"' } } }];

async function measure(count) {
  const [folder, data] = [scratch(), scratch()];
  const [dump, yaml] = [join(folder, 'dump.jsonl'), join(folder, 'retag.yaml')];
  function* lines() {
    for (const torrent of torrents(count, (next) => 1 + Math.floor(next() * (2 * MEAN_FILES - 1)))) {
      const { infohash, name, files, time } = torrent;
      yield `${JSON.stringify({ infohash, name, files, added: time })}\n`;
    }
  }
  await pipeline(lines, createWriteStream(dump));
  writeFileSync(yaml, JSON.stringify({ streams: { all: { source: 'torrents', operators, sinks: ['clickhouse'] } } }));
  const imported = await measureWeir(['import', dump, '--data', data]);
  const tagged = await measureWeir(['run', yaml, '--data', data]);
  const right = "SELECT countIf(fields['shelf'] = if(lengthUTF8(name) % 2 = 0, 'even', 'odd')) AS n FROM torrents";
  deepStrictEqual(await sql(right, '--data', data), [{ n: count }]);
  return { imported, tagged };
}

export default async function compare({ full }) {
  const count = full ? 1_000_000 : 50_000;
  const small = await measure(count / 10);
  const { imported, tagged } = await measure(count);
  const what = `${count.toLocaleString('en')} stored torrents given a field`;
  const beside = 'their import';
  return [
    { what: `${what}, seconds`, weir: tagged.seconds, beside, other: imported.seconds, atMost: 1 },
    { what: `${what}, CPU seconds`, weir: tagged.cpuSeconds, beside, other: imported.cpuSeconds },
    { what: `${what}, peak MB`, weir: tagged.megabytes, beside, other: imported.megabytes },
    { what: `${what}, peak MB`, weir: tagged.megabytes, beside: 'a tenth of them', other: small.tagged.megabytes },
  ];
}
