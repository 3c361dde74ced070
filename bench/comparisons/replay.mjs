// `weir replay` into an empty embedded store, start and last recount included, beside tshark printing the same fields.
import { deepStrictEqual } from 'node:assert';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { NOON } from '../../test/support/packets.mjs';
import { medianUsage } from '../measure.mjs';
import { generateCapture, PACKET_MICROSECONDS } from '../replay/capture.mjs';
import { measureReplay } from '../replay/measure.mjs';
import { median, scratch, set, sql, start } from '../support.mjs';

const FIELDS = ['frame.time_epoch', 'ip.src', 'ipv6.src', 'udp.srcport', 'bt-dht.bencoded.string'];
const FILTER = 'bt-dht.bencoded.string == "info_hash" || bt-dht.bencoded.string == "samples"';

/** tshark keeps every conversation in memory, so it is timed on the capture's first `packets`. */
async function tshark(capture, packets) {
  const path = join(scratch(), 'fields');
  const output = openSync(path, 'w');
  // Without -d, a random port that is registered to another protocol would hide its messages.
  const reading = ['-n', '-r', capture, '-c', String(packets), '-d', 'udp.port==1024-65535,bt-dht', '-Y', FILTER];
  const args = [...reading, '-T', 'fields', ...FIELDS.flatMap((field) => ['-e', field])];
  const { seconds } = await start('tshark', args, { stdio: ['ignore', output, 'pipe'] }).ended;
  closeSync(output);
  const text = readFileSync(path, 'latin1');
  const hashes = [...text.matchAll(/,info_hash,(\w{6})/g)].map(([, digits]) => parseInt(digits, 16));
  const answer = { queries: hashes.length, checksum: hashes.reduce((sum, value) => sum + value, 0) };
  return { seconds, answer: { ...answer, samples: text.split(',samples,').length - 1 } };
}

function weirsAnswer(data, packets) {
  const query = `
    SELECT countIf(kind != 'sample') AS queries, uniqExactIf(time, kind = 'sample') AS samples,
      sumIf(reinterpretAsUInt32(reverse(unhex(left(infohash, 6)))), kind != 'sample') AS checksum
    FROM sightings WHERE toUnixTimestamp64Micro(time) < ${NOON + packets * PACKET_MICROSECONDS}`;
  return sql(query, '--data', data);
}

export default async function compare({ full }) {
  const [packets, prefix, rounds] = full ? [5_000_000, 1_000_000, 3] : [2_000_000, 200_000, 1];
  const [capture, path] = [generateCapture(packets), join(scratch(), 'capture.pcap')];
  await writeFile(path, capture.chunks);
  const [ours, withMessages, theirs] = [[], [], []];
  for (let round = 0; round < rounds; round++) {
    ours.push(await measureReplay(capture, path));
    withMessages.push(await measureReplay(capture, path, set({ messages: true })));
    theirs.push(await tshark(path, prefix));
  }
  deepStrictEqual(await weirsAnswer(ours[0].data, prefix), [theirs[0].answer]);
  const messages = 'SELECT count() = (SELECT sum(messages) FROM dht_traffic) AS isWhole FROM dht_messages';
  deepStrictEqual(await sql(messages, '--data', withMessages[0].data), [{ isWhole: 1 }]);
  const tsharks = prefix / median(theirs.map(({ seconds }) => seconds));
  const beside = `tshark on the first ${prefix.toLocaleString('en')}`;
  return [
    [`of ${packets.toLocaleString('en')}`, medianUsage(ours)],
    ['storing every message', medianUsage(withMessages)],
  ].flatMap(([name, usage]) => [
    { what: `packets a second, ${name}`, weir: capture.expected.packets / usage.seconds, beside, other: tsharks },
    { what: 'CPU seconds of the main thread', weir: usage.mainSeconds, beside: 'of all', other: usage.cpuSeconds },
    { what: 'peak MB', weir: usage.megabytes },
  ]);
}
