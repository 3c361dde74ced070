import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { lastValueFrom, toArray } from 'rxjs';
import { withinRun } from '../../engine/run.js';
import { Dissector } from '../../protocols/capture/dissector.js';
import { parseMessage } from '../../protocols/krpc.js';
import { CaptureReader } from '../../protocols/capture/reader.js';
import { capture } from '../../sources/capture.js';
import { testRun } from './engine.js';
import { describeWith } from './needs.js';
import { cut } from './packets.mjs';
import { fileWith, root } from './weir.js';

export const SAMPLE = join(root, 'sample/base.pcap.gz');

export const describeWithTshark = describeWith(spawnSync('tshark', ['-v']).status === 0, 'apt install tshark');

/** The values of `fields` for each packet that matches `filter`. */
export function tshark(path, filter, fields, ...more) {
  const args = ['-n', '-r', path, '--enable-heuristic', 'bittorrent_dht_udp', '-Y', filter, '-T', 'fields', ...more];
  const text = execFileSync('tshark', [...args, ...fields.flatMap((field) => ['-e', field])], { stdio: 'pipe' });
  return String(text)
    .split('\n')
    .filter(Boolean)
    .map((line) => line.split('\t'));
}

/** Reads a capture in chunks of `size`. What came before an error is kept, beside the error. */
export function dissect(file, size = 65536) {
  const found = { packets: 0, messages: [], infos: [] };
  const [reader, dissector] = [new CaptureReader(), new Dissector((info) => found.infos.push(info))];
  try {
    for (const { bytes } of cut(file, size)) {
      reader.push(bytes);
      for (let frame = reader.next(); frame; frame = reader.next()) {
        found.packets++;
        dissector.dissect(frame, 1);
        if (dissector.datagrams.count === 0) continue;
        const datagrams = dissector.takeDatagrams();
        const isMessage = parseMessage(datagrams.payload(0));
        dissector.tally[isMessage ? 'dht' : 'malformed'] += datagrams.packets[0];
        if (isMessage)
          found.messages.push({
            time: frame.time,
            ...datagrams.sender(0),
            text: datagrams.payload(0).toString('latin1'),
          });
      }
    }
    Object.assign(found, reader.end());
  } catch (error) {
    found.error = error;
  }
  dissector.end();
  return { ...found, tally: dissector.tally };
}

/** Runs the capture source over files, given as paths or as bytes. */
export async function play(files, options = {}) {
  const run = testRun();
  const paths = files.map((file) => (typeof file === 'string' ? file : fileWith('input.pcap', file)));
  const source = capture({ paths, torrents: true, traffic: true, peer_key: 'sixteen letters!', ...options });
  const events = await withinRun(run, () => lastValueFrom(source.pipe(toArray())));
  await run.close();
  const [sightings, torrents, traffic] = ['sighting', 'torrent', 'traffic'].map((type) =>
    events.filter((event) => event.type === type),
  );
  return { events, sightings, torrents, traffic, log: run.logged.join('\n'), failed: run.stages[0].failed };
}
