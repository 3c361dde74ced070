import { formatTime } from '../../base/time.js';
import type { Stage } from '../../engine/stage.js';
import type { Tally } from '../../protocols/capture/tally.js';
import type { Totals } from './translator.js';

export function counted(count: number, noun: string): string {
  return `${figure(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** Says what became of every packet and stream. */
export function summarise(stage: Stage, totals: Totals, tally: Tally, withTorrents: boolean): void {
  const { packets, outsideSpan, earliest, latest } = totals;
  const period = earliest <= latest ? ` from ${formatTime(earliest)} to ${formatTime(latest)}` : '';
  const shares = [
    `${figure(tally.dht)} DHT`,
    `${figure(tally.peer)} peer traffic`,
    `${figure(tally.other)} other`,
    `${figure(tally.malformed)} malformed`,
    ...(outsideSpan > 0 ? [`${figure(outsideSpan)} outside the span`] : []),
  ];
  stage.info(`${counted(packets, 'packet')}${period}: ${shares.join(', ')}`);

  const { read, broken, foreign } = tally.streams;
  if (read + broken + foreign > 0) {
    const causes = `${figure(foreign)} encrypted, not BitTorrent or begun earlier; ${figure(broken)} with bytes missing`;
    const unreadable = `${figure(broken + foreign)} unreadable${broken + foreign > 0 ? ` (${causes})` : ''}`;
    stage.info(`${counted(read + broken + foreign, 'TCP stream')}: ${figure(read)} read, ${unreadable}`);
  }
  const torrents = withTorrents ? ` and ${counted(totals.torrents, 'torrent')}` : '';
  stage.info(`found ${counted(totals.sightings, 'sighting')}${torrents}`);

  if (tally.mismatchedMetadata > 0) {
    stage.warn(`ignored ${counted(tally.mismatchedMetadata, 'metadata transfer')} that didn't match the info-hash`);
  }
  if (packets > 0 && outsideSpan === packets) stage.warn('no packet lies in the span; times without an offset are UTC');
}

function figure(count: number): string {
  return count.toLocaleString('en-US');
}
