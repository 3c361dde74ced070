import { formatTime } from '../../base/time.js';
import type { Stage } from '../../engine/stage.js';
import type { StreamCounts, Tally } from '../../protocols/capture/tally.js';
import type { Totals } from './sifter.js';

const LISTED_KINDS = 12;

export function counted(count: number, noun: string): string {
  return `${figure(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** Says what became of every packet and stream. */
export function summarise(stage: Stage, totals: Totals, tally: Tally, withTorrents: boolean): void {
  const { outsideSpan, earliest, latest } = totals;
  // A run that was stopped has read further than it came.
  const packets = tally.dht + tally.peer + tally.other + tally.malformed + outsideSpan;
  const period = earliest <= latest ? ` from ${formatTime(earliest)} to ${formatTime(latest)}` : '';
  const shares = [
    `${figure(tally.dht)} DHT`,
    `${figure(tally.peer)} peer traffic`,
    `${figure(tally.other)} other`,
    `${figure(tally.malformed)} malformed`,
    ...(outsideSpan > 0 ? [`${figure(outsideSpan)} outside the span`] : []),
  ];
  stage.info(`${counted(packets, 'packet')}${period}: ${shares.join(', ')}`);

  if (tally.other > 0) stage.info(`other packets: ${listKinds(tally.otherKinds)}`);
  describeStreams(stage, 'TCP stream', tally.streams);
  describeStreams(stage, 'uTP stream', tally.utpStreams);
  const torrents = withTorrents ? ` and ${counted(totals.torrents, 'torrent')}` : '';
  stage.info(`found ${counted(totals.sightings, 'sighting')}${torrents}`);

  if (tally.mismatchedMetadata > 0) {
    stage.warn(`ignored ${counted(tally.mismatchedMetadata, 'metadata transfer')} that didn't match the info-hash`);
  }
  if (packets > 0 && outsideSpan === packets) stage.warn('no packet lies in the span; times without an offset are UTC');
  else if (packets > 0 && tally.dht + tally.peer + totals.torrents === 0)
    stage.warn('no packet is DHT or peer traffic');
}

function listKinds(kinds: ReadonlyMap<string, number>): string {
  const sorted = [...kinds].sort(([, a], [, b]) => b - a);
  const rest = sorted.slice(LISTED_KINDS);
  const listed = sorted.slice(0, LISTED_KINDS).map(([kind, packets]) => `${figure(packets)} ${kind}`);
  const restPackets = rest.reduce((sum, [, packets]) => sum + packets, 0);
  return [
    ...listed,
    ...(rest.length > 0 ? [`${figure(restPackets)} of ${counted(rest.length, 'more kind')}`] : []),
  ].join(', ');
}

function describeStreams(stage: Stage, noun: string, { read, broken, foreign }: StreamCounts): void {
  if (read + broken + foreign === 0) return;
  const causes = `${figure(foreign)} encrypted, not BitTorrent or begun earlier; ${figure(broken)} with bytes missing`;
  const unreadable = `${figure(broken + foreign)} unreadable${broken + foreign > 0 ? ` (${causes})` : ''}`;
  stage.info(`${counted(read + broken + foreign, noun)}: ${figure(read)} read, ${unreadable}`);
}

export function figure(count: number): string {
  return count.toLocaleString('en-US');
}
