import { expect, it } from 'vitest';
import { fileWith, parseLines, weir } from '../support/weir.js';
import { scratch } from '../support/scratch.js';

const capture = '{ capture: { paths: sample/base.pcap.gz, torrents: true, traffic: true } }';

async function countsThrough(streams) {
  const { out } = await weir('run', fileWith('p.yaml', `streams: { ${streams} }`), '--data', scratch());
  const counts = {};
  for (const { type } of parseLines(out)) counts[type] = (counts[type] ?? 0) + 1;
  return counts;
}

it('keeps the types that "only" names, behind a source, one stream or several', async () => {
  const { sighting, torrent, traffic } = await countsThrough(`a: { source: ${capture}, sinks: jsonl }`);
  expect(Math.min(sighting, torrent, traffic)).toBeGreaterThan(0);
  expect(await countsThrough(`a: { source: ${capture}, only: torrent, sinks: jsonl }`)).toEqual({ torrent });
  expect(
    await countsThrough(`a: { source: ${capture} },
      b: { from: a, only: [sighting, torrent] },
      c: { from: [a, b], only: [torrent, traffic], sinks: jsonl }`),
  ).toEqual({ torrent: 2 * torrent, traffic });
});
