import bencode from 'bencode';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { encodeAnswer } from '../../../protocols/dht/answer-packet.js';
import { contactsIn, peersIn } from '../../../protocols/dht/contact.js';
import { encodeError, encodeQuery, encodeSample } from '../../../protocols/dht/packets.js';
import { parseMessage } from '../../../protocols/krpc.js';

const bytes = (minLength, maxLength = minLength) => fc.uint8Array({ minLength, maxLength }).map((b) => Buffer.from(b));
const latin1 = (length) => bytes(length).map((buffer) => buffer.toString('latin1'));
const contacts = (size) => fc.array(fc.record({ compact: bytes(size) }), { maxLength: 8, size: 'max' });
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
      fc.record({
        token: fc.integer(),
        values: fc.array(fc.oneof(latin1(6), latin1(18)), { maxLength: 100, size: 'max' }),
      }),
      fc.record({
        sample: fc.record({
          hashes: fc.array(latin1(20), { maxLength: 20, size: 'max' }),
          stored: fc.nat(100_000),
          intervalSeconds: fc.nat(21_600),
        }),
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

it('writes answers with sorted keys within 1,024 bytes, and never overwrites an earlier one', () => {
  const written = [];
  const property = fc.property(bytes(0, 64), fc.constantFrom('1.2.3.4', '2a01::1'), answers, (t, address, answer) => {
    const to = { address, port: 258 };
    const packet = answer.sample ? encodeSample(t, to, answer, answer.sample) : encodeAnswer(t, to, answer);
    written.push([packet, packet.toString('hex')]);
    expectCanonical(packet);
    expect(packet.length).toBeLessThanOrEqual(1024);
    const reply = parseMessage(packet);
    expect(reply.transaction).toEqual(t);
    expect(reply.seenAs.toString('hex')).toMatch(/^(01020304|2a010{27}1)0102$/);
    expect(reply.nodes6).toEqual(Buffer.concat(answer.nodes6.map(({ compact }) => compact)));
    expect(reply.values.length).toBeGreaterThanOrEqual(Math.min(answer.values?.length ?? 0, 10));
    expect(answer.sample?.hashes.join('').startsWith(reply.samples.toString('latin1')) ?? true).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
  expect(written.filter(([packet, hex]) => packet.toString('hex') !== hex)).toEqual([]);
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
