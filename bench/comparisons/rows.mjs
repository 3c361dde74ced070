// A filter and two new fields on a web server's log, from file to file as a whole run: with every core, with one
// thread, and as one query in ClickHouse. The peak memory stands beside that for a tenth of the lines.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { measureWeir, medianUsage, withThreads } from '../measure.mjs';
import { logLines, logPipeline } from '../rows/logs.mjs';
import { scratch, sql } from '../support.mjs';

async function logJob(count) {
  const folder = scratch();
  const [input, output, file] = ['in.jsonl', 'out.jsonl', 'job.yaml'].map((name) => join(folder, name));
  await pipeline(logLines(count), createWriteStream(input));
  writeFileSync(file, JSON.stringify(logPipeline(input, output)));
  const data = ['--data', join(folder, 'data')];
  const totals = (rows) =>
    sql(`SELECT count(), round(sum(kb)), toString(sum(cityHash64(request))) FROM (${rows})`, ...data);
  const query = `SELECT *, bytes / 1000 AS kb, concat(req.method, ' ', req.path) AS request FROM file('${input}') WHERE status < 400`;
  const expected = await totals(query);
  const digests = new Set();
  return {
    async run(options) {
      const usage = await measureWeir(['run', file, ...data], options);
      if (digests.size === 0) assert.deepEqual(await totals(`SELECT * FROM file('${output}')`), expected);
      const digest = createHash('sha1');
      for await (const chunk of createReadStream(output)) digest.update(chunk);
      assert.equal(digests.add(digest.digest('hex')).size, 1);
      rmSync(output);
      return usage;
    },
    query: () => measureWeir(['sql', query, '--format', 'jsonl', ...data], { stdio: ['ignore', 'ignore', 'pipe'] }),
  };
}

export default async function compare({ full }) {
  const [count, rounds] = full ? [1_000_000, 3] : [500_000, 1];
  const job = await logJob(count);
  const runs = { all: [], one: [], query: [] };
  for (let round = 0; round < rounds; round++) {
    runs.all.push(await job.run());
    runs.one.push(await job.run(withThreads(1)));
    runs.query.push(await job.query());
  }
  const [all, one, query] = Object.values(runs).map(medianUsage);
  const large = await (await logJob(10 * count)).run();
  const rate = ({ seconds }) => count / seconds / 1000;
  return [
    { what: 'thousand lines a second', weir: rate(all), beside: 'one thread', other: rate(one) },
    { what: 'thousand lines a second', weir: rate(all), beside: 'one query in ClickHouse', other: rate(query) },
    { what: 'CPU seconds of the main thread', weir: all.mainSeconds, beside: 'of all', other: all.cpuSeconds },
    { what: 'thousand lines a second, of ten times as many', weir: 10 * rate(large) },
    { what: 'peak MB', weir: large.megabytes, beside: 'a tenth of the lines', other: all.megabytes, atMost: 1.3 },
  ];
}
