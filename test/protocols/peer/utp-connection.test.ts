import { setImmediate as turn } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { UtpConnection } from '../../../protocols/peer/utp-connection.js';
import { DATA, readUtpPacket, STATE } from '../../../protocols/peer/utp-packet.js';
import { VirtualClock } from '../../../base/virtual-clock.js';

it.each([
  ['twice while a packet is missing', [101], [99, 99]],
  ['once when none is', [101, 100], [99, 101]],
])('acknowledges %s', async (_, arrivals, expected) => {
  const clock = new VirtualClock();
  const sent = [];
  const socket = { send: (bytes) => sent.push(readUtpPacket(bytes)), release() {} };
  const connection = new UtpConnection(1, clock, socket, { opened() {}, data() {}, ended() {} });
  const syn = sent.pop();
  connection.receive({ ...syn, type: STATE, sequence: 100, acknowledged: syn.sequence });
  for (const sequence of arrivals) {
    connection.receive({ ...syn, type: DATA, sequence, acknowledged: syn.sequence, payload: Buffer.from('x') });
    await turn();
  }
  clock.advance(10_000);
  expect(sent.map(({ acknowledged }) => acknowledged)).toEqual(expected);
});
