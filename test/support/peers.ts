import { hash } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';
import bencode from 'bencode';
import Protocol from 'bittorrent-protocol';
import { torrentFile } from './events.js';
import { atEnd } from './scratch.js';

const PIECE = 16384;

/** A torrent whose metadata takes `pieces` pieces. */
export const torrentOf = (name, pieces = 1) =>
  torrentFile({ name, length: 1, filler: Buffer.alloc((pieces - 1) * PIECE + 100, name) });

/** A TCP server on loopback that counts its connections. */
export async function listen(onSocket, address = '127.0.0.1') {
  const sockets = new Set();
  const peer = { address, port: 0, connections: 0, mostAtOnce: 0, sockets };
  const server = createServer((socket) => {
    peer.connections++;
    peer.mostAtOnce = Math.max(peer.mostAtOnce, sockets.add(socket).size);
    socket.on('error', () => undefined).on('close', () => sockets.delete(socket));
    onSocket(socket);
  });
  await once(server.listen(0, address), 'listening');
  atEnd(() => (sockets.forEach((socket) => socket.destroy()), server.close()));
  return Object.assign(peer, { port: server.address().port });
}

/** An address where TCP is refused and UDP gets no answer. */
export async function deadPeer() {
  const socket = createSocket('udp4').bind(0, '127.0.0.1');
  await once(socket, 'listening');
  atEnd(() => socket.close());
  return { address: '127.0.0.1', port: socket.address().port };
}

export const metadataMessage = (fields, data = Buffer.alloc(0)) => Buffer.concat([bencode.encode(fields), data]);

/**
 * A bittorrent-protocol peer that has `torrents`. To misbehave, `offer` replaces fields of its extension handshake, and
 * `answer(piece, data)` gives the payload to send for a request, or a promise of it. With `encryption` 1 it takes MSE
 * and may choose plaintext after it; with 2 it insists on RC4.
 */
export async function seeder(torrents, { address, offer = {}, answer, encryption = 0 } = {}) {
  const received = [];
  const peer = await listen((socket) => {
    const wire = new Protocol('tcpIncoming', encryption);
    let torrent;
    class Metadata {
      async onMessage(payload) {
        const { piece } = bencode.decode(Buffer.from(payload));
        const data = torrent.info.subarray(piece * PIECE, (piece + 1) * PIECE);
        const honest = metadataMessage({ msg_type: 1, piece, total_size: torrent.info.length }, data);
        wire.extended('ut_metadata', (await answer?.(piece, data)) ?? honest);
      }
    }
    Metadata.prototype.name = 'ut_metadata';
    wire.use(Metadata);
    if (encryption) socket.once('data', (bytes) => bytes.includes('BitTorrent protocol') && socket.destroy());
    wire.on('crypto-infohash', (masked) => {
      const digest = ({ infohash }) => hash('sha1', Buffer.concat([Buffer.from('req2'), Buffer.from(infohash, 'hex')]));
      const found = torrents.find((candidate) => digest(candidate) === masked);
      return found ? wire.setInfoHash(found.infohash) : socket.destroy();
    });
    wire.on('handshake', (infohash) => {
      torrent = torrents.find((candidate) => candidate.infohash === infohash);
      if (!torrent) return socket.destroy();
      Object.assign(wire.extendedHandshake, { metadata_size: torrent.info.length }, offer);
      wire.handshake(infohash, Buffer.alloc(20, 1));
      wire.bitfield(Buffer.of(0x80));
      wire.unchoke();
    });
    for (const message of ['interested', 'request']) wire.on(message, () => received.push(message));
    wire.on('error', () => socket.destroy());
    socket.on('close', () => wire.destroy());
    socket.pipe(wire).pipe(socket);
  }, address);
  return Object.assign(peer, { received });
}
