import { hash } from 'node:crypto';
import { seeded } from '../support.mjs';

const KINDS = ['get_peers', 'get_peers', 'get_peers', 'get_peers', 'sample', 'sample', 'sample', 'announce'];
const START = Date.UTC(2026, 0, 1);
export const FILES = 30;

export function* sightings(count) {
  const random = seeded(1);
  const below = (limit) => Math.floor(random() * limit);
  for (let n = 0; n < count; n++) {
    const sender = below(2 ** 24);
    yield {
      v: 1,
      type: 'sighting',
      time: new Date(START + n).toISOString(),
      id: below(2 ** 32),
      kind: KINDS[below(KINDS.length)],
      infohash: hash('sha1', String(below(count / 4))),
      client: 'LT',
      peer: hash('sha1', String(sender)).slice(0, 16),
      address: `127.${sender >> 16}.${(sender >> 8) & 255}.${sender & 255}`,
      port: 1024 + below(60_000),
    };
  }
}

export function* torrents(count) {
  const random = seeded(2);
  const word = () => Math.floor(36 ** 5 + random() ** 3 * 50_000 * 9973).toString(36);
  for (let n = 0; n < count; n++) {
    const name = `${word()} ${word()} ${word()} ${1950 + (n % 75)}`;
    const files = Array.from({ length: FILES }, (_, index) => ({
      path: `${name}/${index + 1} ${word()} ${word()}.flac`,
      size: Math.floor(random() * 5e7),
    }));
    yield { hash: hash('sha1', String(n)), name, files };
  }
}
