// Thousands of DHT nodes on loopback, each in a /24 of its own, that send one server get_peers and check the answers.
import { hash } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import bencode from 'bencode';

const HASHES = 200_000;
/** Queries in flight, few enough for a socket's default receive buffer. */
const WINDOW = 100;
/** Every this many answers, one is decoded and checked. */
const CHECK_EVERY = 500;
/** Send times are kept for this many of the latest queries. */
const TIMED = 2 ** 20;
const [STEP_MS, STEPS] = [0.05, 200_000];
const SLAB_BYTES = 64 * 1024;

const sha1 = (text) => hash('sha1', text, 'buffer');
const latin1 = (text) => Buffer.from(text, 'latin1');
const lookup = (address, _, found) => found(null, address, 4);
const TRANSACTION = latin1('1:t4:');

export class Askers {
  /** Totals since `aimAt`. */
  sent = 0;
  answered = 0;
  #hashes = Buffer.concat(Array.from({ length: HASHES }, (_, n) => sha1(`hash ${n}`)));
  #sentAt = new Float64Array(TIMED);
  #delays = new Uint32Array(STEPS);
  #slab = Buffer.alloc(0);
  #samples = [];
  #onAnswer;
  #server;

  static async start(count) {
    const askers = new Askers();
    askers.nodes = await Promise.all(Array.from({ length: count }, (_, n) => askers.#open(n)));
    return askers;
  }

  /** As host:port. */
  hosts(count) {
    return this.nodes.slice(0, count).map(({ address, port }) => `${address}:${port}`);
  }

  aimAt(server) {
    [this.#server, this.sent, this.answered] = [server, 0, 0];
  }

  /** Asks as fast as the server answers. Gives the number of answers. */
  async flood(seconds) {
    const before = this.answered;
    [this.#samples, this.#onAnswer] = [[], () => this.#ask()];
    for (let last = this.answered, end = performance.now() + seconds * 1000; performance.now() < end;) {
      // Refills the window at the start, and if all that was in it has been lost.
      if (this.answered === last) for (let n = 0; n < WINDOW; n++) this.#ask();
      last = this.answered;
      await sleep(500);
    }
    this.#onAnswer = undefined;
    await sleep(300);
    return this.answered - before;
  }

  /** Asks at a fixed rate, whether or not the server keeps up. Gives the 99th percentile of answer times in ms. */
  async steady(perSecond, seconds) {
    const [began, before] = [performance.now(), this.sent];
    this.#delays.fill(0);
    while (this.sent - before < Math.floor(perSecond * seconds)) {
      const due = Math.floor(perSecond * Math.min(seconds, (performance.now() - began) / 1000));
      // In steps, so that a pause of this process doesn't turn into a burst.
      for (let n = 0; n < WINDOW && this.sent - before < due; n++) this.#ask();
      await sleep(1);
    }
    await sleep(1000);
    let left = this.#delays.reduce((sum, count) => sum + count) * 0.99;
    return (this.#delays.findIndex((count) => (left -= count) <= 0) + 1) * STEP_MS;
  }

  /** Whether each answer checked in the last flood had an ID, a token and at least 8 nodes that exist. */
  answersWereTrue() {
    const real = new Set(this.nodes.map(({ compact }) => compact.toString('hex')));
    const isTrue = (datagram) => {
      const { id, token, nodes = [] } = bencode.decode(datagram).r ?? {};
      const named = Buffer.from(nodes).toString('hex').match(/.{52}/g) ?? [];
      return id?.length === 20 && token?.length > 0 && named.length >= 8 && named.every((node) => real.has(node));
    };
    return this.#samples.length > 0 && this.#samples.every(isTrue);
  }

  close() {
    for (const { socket } of this.nodes) socket.close();
  }

  async #open(n) {
    const [id, address] = [sha1(`asker ${n}`), `127.${10 + (n >> 8)}.${n & 255}.1`];
    const socket = createSocket({ type: 'udp4', lookup });
    await Promise.all([once(socket, 'listening'), socket.bind(0, address)]);
    const { port } = socket.address();
    const compact = Buffer.concat([id, Buffer.from([...address.split('.').map(Number), port >> 8, port & 255])]);
    const query = latin1(
      `d1:ad2:id20:${id.toString('latin1')}9:info_hash20:${'h'.repeat(20)}e1:q9:get_peers1:t4:tttt1:y1:qe`,
    );
    const node = { id, address, port, socket, compact, query, prefix: id.readInt32BE() };
    socket.on('message', (datagram, from) =>
      datagram.at(-2) === 0x71 ? this.#serve(node, datagram, from) : this.#count(datagram),
    );
    return node;
  }

  #ask() {
    const serial = this.sent++;
    const { socket, query } = this.nodes[serial % this.nodes.length];
    if (this.#slab.length < query.length) this.#slab = Buffer.allocUnsafeSlow(SLAB_BYTES);
    const packet = this.#slab.subarray(0, query.length);
    this.#slab = this.#slab.subarray(query.length);
    packet.set(query);
    const at = ((serial * 7919) % HASHES) * 20;
    this.#hashes.copy(packet, 46, at, at + 20);
    packet.writeUInt32BE(serial % 2 ** 32, packet.length - 11);
    this.#sentAt[serial % TIMED] = performance.now();
    socket.send(packet, this.#server.port, this.#server.address);
  }

  #count(datagram) {
    const serial = datagram.readUInt32BE(datagram.lastIndexOf(TRANSACTION) + TRANSACTION.length);
    const delay = performance.now() - this.#sentAt[serial % TIMED];
    this.#delays[Math.min(Math.floor(delay / STEP_MS), STEPS - 1)]++;
    if (this.answered++ % CHECK_EVERY === 0 && this.#onAnswer) this.#samples.push(datagram);
    this.#onAnswer?.();
  }

  /** Names the nodes nearest to the target, so that the server can fill its table. */
  #serve({ id, socket }, datagram, from) {
    const { t, a } = bencode.decode(datagram);
    const target = Buffer.from(a.target ?? a.info_hash ?? a.id).readInt32BE();
    const distance = ({ prefix }) => (prefix ^ target) >>> 0;
    const near = this.nodes.filter((node) => distance(node) < (2 ** 32 / this.nodes.length) * 32);
    const nodes = Buffer.concat(
      near
        .sort((x, y) => distance(x) - distance(y))
        .slice(0, 8)
        .map(({ compact }) => compact),
    );
    socket.send(bencode.encode({ r: { id, nodes, token: 'abcd' }, t, y: 'r' }), from.port, from.address);
  }
}
