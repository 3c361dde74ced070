import { hash } from 'node:crypto';
import bencode from 'bencode';

export const T0 = Date.UTC(2026, 0, 1) * 1000;
export const hashOf = (n) => hash('sha1', String(n));

export const sighting = (n, fields = {}) => ({
  type: 'sighting',
  time: T0 + n,
  id: n,
  kind: 'announce',
  infohash: hashOf(n),
  client: 'LT',
  peer: '0123456789abcdef',
  address: '127.9.0.1',
  port: 6881,
  ...fields,
});

export const torrent = (n, fields = {}) => {
  const { name = `torrent ${n}`, size = n + 1 } = fields;
  return { type: 'torrent', time: T0 + n, infohash: hashOf(n), name, size, files: [{ path: name, size }], ...fields };
};

/** A v1 .torrent file with the given `info` fields. */
export function torrentFile(fields, outer = {}) {
  const dictionary = { 'piece length': 2 ** 43, pieces: Buffer.alloc(20, 7), ...fields };
  const info = Buffer.from(bencode.encode(dictionary));
  return { bytes: Buffer.from(bencode.encode({ ...outer, info: dictionary })), info, infohash: hash('sha1', info) };
}
