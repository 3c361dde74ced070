// A crawl of the model of the DHT that stores every message, and its reports beside what the model knows to be true.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { crawlModel } from '../mainline/crawl.mjs';
import { bytesPerMessage } from '../replay/measure.mjs';
import { root, scratch, set, sql } from '../support.mjs';

export default async function compare({ full }) {
  const [data, truthFile] = [scratch(), join(scratch(), 'truth.json')];
  await crawlModel({ seconds: full ? 240 : 90, truth: truthFile }, [...set({ messages: true }), '--data', data]);
  const truth = JSON.parse(readFileSync(truthFile, 'utf8'));
  const liars = new Set(truth.liars);

  const hours = await sql(readFileSync(join(root, 'reports/dht-size.sql'), 'utf8'), '--data', data);
  const { nodes } = hours.reduce((best, hour) => (hour.neighbourhoods > best.neighbourhoods ? hour : best));
  const heard = await sql('SELECT node_id, suspect FROM dht_nodes', '--data', data);
  const flagged = heard.filter(({ suspect }) => suspect !== '');
  const liarsAmong = (rows) => rows.filter(({ node_id }) => liars.has(node_id)).length;
  return [
    { what: 'answering nodes', weir: nodes, beside: 'the model', other: truth.answering_nodes },
    { what: 'error of that, in percent', weir: 100 * Math.abs(nodes / truth.answering_nodes - 1), atMost: 20 },
    {
      what: `percent of ${flagged.length} flags on liars`,
      weir: (100 * liarsAmong(flagged)) / flagged.length,
      atLeast: 90,
    },
    { what: `percent of ${liarsAmong(heard)} liars flagged`, weir: (100 * liarsAmong(flagged)) / liarsAmong(heard) },
    { what: 'bytes a message', weir: await bytesPerMessage(data), atMost: 60 },
  ];
}
