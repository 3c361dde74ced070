import bencode from 'bencode';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { contactsIn, peersIn } from '../../../protocols/dht/contact.js';
import { encodeAnswer, encodeError, encodeQuery } from '../../../protocols/dht/packets.js';
import { parseMessage } from '../../../protocols/krpc.js';

const bytes = (minLength, maxLength = minLength) => fc.uint8Array({ minLength, maxLength }).map((b) => Buffer.from(b));
const latin1 = (length) => bytes(length).map((buffer) => buffer.toString('latin1'));
const contacts = (size) => fc.array(bytes(size), { maxLength: 8, size: 'max' }).map((list) => Buffer.concat(list));
/** The package sorts keys, so this holds only for canonical bencode. */
const expectCanonical = (packet) => expect(Buffer.from(bencode.encode(bencode.decode(packet)))).toEqual(packet);

const questions = fc.oneof(
  fc.constant({ method: 'ping' }),
  fc.record({ method: fc.constantFrom('find_node', 'sample_infohashes'), target: bytes(20) }),
  fc.record({ method: fc.constant('get_peers'), target: bytes(20), scrape: fc.boolean() }),
);
const askers = fc.record({ id: bytes(20), readOnly: fc.boolean(), wantsBoth: fc.boolean() });
const queries = fc.tuple(bytes(4), questions, askers);
const answers = fc
  .tuple(
    fc.record({ id: bytes(20), nodes: contacts(26), nodes6: contacts(38) }),
    fc.oneof(
      ...[6, 18].map((size) =>
        fc.record({ token: bytes(4), values: fc.array(latin1(size), { maxLength: 100, size: 'max' }) }),
      ),
      fc.record({
        samples: fc.array(latin1(20), { maxLength: 20, size: 'max' }),
        num: fc.nat(100_000),
        interval: fc.nat(21_600),
      }),
    ),
  )
  .map((parts) => Object.assign({}, ...parts));

it('writes queries with sorted keys, and reads them back', () => {
  const property = fc.property(queries, ([transaction, question, asker]) => {
    const packet = encodeQuery(transaction, question, asker);
    expectCanonical(packet);
    const query = parseMessage(packet);
    expect(query).toMatchObject({ transaction, method: question.method, id: asker.id, readOnly: asker.readOnly });
    expect(query.infohash ?? query.target).toEqual(question.target);
    expect(query.wants6).toBe(asker.wantsBoth && question.method !== 'ping');
  });
  fc.assert(property, { seed: 1 });
});

it('writes answers with sorted keys, and with as many peers or hashes as 1,024 bytes hold', () => {
  const property = fc.property(bytes(0, 64), fc.constantFrom('1.2.3.4', '2a01::1'), answers, (t, address, answer) => {
    const packet = encodeAnswer(t, { address, port: 258 }, answer);
    expectCanonical(packet);
    expect(packet.length).toBeLessThanOrEqual(1024);
    const reply = parseMessage(packet);
    expect(reply).toMatchObject({ transaction: t, id: answer.id, nodes6: answer.nodes6, token: answer.token });
    expect(reply.seenAs.toString('hex')).toMatch(/^(01020304|2a010{27}1)0102$/);
    const [given, sent] = [(answer.samples ?? answer.values).join(''), reply.samples ?? Buffer.concat(reply.values)];
    expect(given.startsWith(sent.toString('latin1'))).toBe(true);
    if (sent.length < given.length) expect(packet.length).toBeGreaterThan(1000);
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});

it('writes errors as BEP 5 shows them', () => {
  expect(encodeError(Buffer.from('aa'), 204, 'no').toString()).toBe('d1:eli204e2:noe1:t2:aa1:v4:WE\0\x011:y1:ee');
});

it('reads any damaged message without throwing', () => {
  const whole = fc.oneof(
    queries.map((parts) => encodeQuery(...parts)),
    answers.map((answer) => encodeAnswer(Buffer.from('aa'), { address: '1.2.3.4', port: 5 }, answer)),
  );
  const damage = fc.array(fc.tuple(fc.nat(), fc.constantFrom(...Buffer.from('-:0e9dli'))), { maxLength: 3 });
  let read = 0;
  const property = fc.property(whole, damage, (packet, changes) => {
    const damaged = Buffer.from(packet);
    for (const [at, byte] of changes) damaged[at % damaged.length] = byte;
    const message = parseMessage(damaged);
    if (message?.type === 'reply') read += contactsIn(message).length + peersIn(message).length;
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
  expect(read).toBeGreaterThan(0);
});
