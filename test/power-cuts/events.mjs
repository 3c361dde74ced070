import { hash } from 'node:crypto';

export const PER_BATCH = 40;
export const hashOf = (round, n) => hash('sha1', `${round} ${n}`);

/** Torrents named "round R number N", each with one announce. */
export function eventsOf(round, batch) {
  return Array.from({ length: PER_BATCH }, (_, index) => {
    const n = batch * PER_BATCH + index;
    const shared = { time: Date.UTC(2026, 5, 1 + (n % 3)) * 1000 + n, infohash: hashOf(round, n) };
    return [
      { type: 'torrent', ...shared, name: `round ${round} number ${n}`, size: 1, files: [{ path: 'a.mkv', size: 1 }] },
      { type: 'sighting', ...shared, id: n, kind: 'announce', client: 'LT', peer: '0123456789abcdef' },
    ];
  }).flat();
}
