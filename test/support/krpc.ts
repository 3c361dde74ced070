import { hash } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import bencode from 'bencode';
import { identity } from 'rxjs';
import { withinRun } from '../../engine/run.js';
import { sharedDht } from '../../services/dht.js';
import { dht } from '../../sources/dht.js';
import { testRun } from './engine.js';
import { atEnd } from './scratch.js';

export const idOf = (seed) => hash('sha1', `node ${seed}`, 'buffer');
export const text = (bytes) => Buffer.from(bytes).toString('latin1');

let hosts = 0;
/** A loopback address in a /24 of its own. */
export const newAddress = () => `127.${20 + (++hosts >> 8)}.${hosts & 255}.1`;

/**
 * A hand-driven DHT node that speaks through the `bencode` package. `heard` keeps the queries that it gets, and
 * `respond` gives the body of the reply to one, or nothing for silence.
 */
export async function fakeNode({ address = newAddress(), id = idOf(address), respond = () => undefined } = {}) {
  const socket = createSocket(address.includes(':') ? 'udp6' : 'udp4').bind(0, address);
  await once(socket, 'listening');
  atEnd(() => socket.close());
  const { port } = socket.address();
  const [heard, answers] = [[], []];
  const waiting = new Map();
  const send = (to, message) =>
    socket.send(Buffer.isBuffer(message) ? message : bencode.encode(message), to.port, to.address);
  socket.on('message', (datagram, from) => {
    const message = Object.assign(bencode.decode(datagram), { datagram, from });
    if (text(message.y) !== 'q') return (answers.push(message), waiting.get(text(message.t))?.(message));
    const query = Object.assign(message, { method: text(message.q) });
    heard.push(query);
    const body = respond(query);
    if (body) send(from, { t: query.t, y: 'r', r: { id, ...body } });
  });
  const ask = (to, q, a = {}, outer = {}) =>
    new Promise((resolve) => {
      const { t = `t${waiting.size}` } = outer;
      waiting.set(text(t), resolve);
      send(to, { t, y: 'q', q, a: { id, ...a }, ...outer });
    });
  const host = address.includes(':') ? `[${address}]:${port}` : `${address}:${port}`;
  return { id, address, port, host, heard, answers, send, ask };
}

/** The compact form of an IPv4 endpoint, after the ID if it has one. */
export const compact = ({ id = Buffer.alloc(0), address, port }) =>
  Buffer.concat([id, Buffer.from([...address.split('.').map(Number), port >> 8, port & 255])]);

/** Runs the `dht` source in this process, on loopback and without the public routers. */
export async function startSource(options = {}, runOptions = {}, operator = identity) {
  const run = testRun(runOptions);
  const events = [];
  const source = dht({ host: '127.0.0.1', port: 0, nodes: 1, bootstrap: [], allow_private: true, ...options });
  const ended = withinRun(run, () => source.pipe(operator).forEach((event) => events.push(event)));
  const stop = async () => (run.stop(), await ended.catch(() => undefined), run.close());
  atEnd(stop);
  const shared = await run.use(sharedDht);
  const started = async () => {
    while (run.stages[0].gauges.size === 0 && !run.hasFailed) await new Promise((resolve) => setTimeout(resolve, 5));
  };
  await Promise.race([started(), ended]);
  if (run.hasFailed) await ended;
  const [stage] = run.stages;
  const nodes = shared.running.nodes.all;
  const gauge = (name) => stage.gauges.get(name)();
  return { run, stage, events, stop, gauge, nodes, dht: shared.running, ...nodes[0].endpoint };
}
