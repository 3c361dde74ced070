import { request } from 'node:http';
import { gzipSync } from 'node:zlib';
import { map } from 'rxjs';
import { describe, expect, it, vi } from 'vitest';
import { defineOperator } from '../../index.js';
import { mistakesIn, startStream } from '../support/streams.js';

async function listening(options = {}, settings = {}, operators = []) {
  const run = await startStream(
    { source: { webhook: { port: 0, ...options } }, operators },
    { batch: { batch_time: '1h' }, ...settings },
  );
  const url = await vi.waitUntil(() => /http:\S+/.exec(run.logged.join(' '))?.[0], 30_000);
  const post = async (body, headers = {}, query = '') => {
    const reply = await fetch(url + query, { method: 'POST', body, headers });
    return { status: reply.status, wait: reply.headers.get('retry-after'), ...(await reply.json()) };
  };
  return Object.assign(run, { url, post });
}

function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, write: () => opened };
}

describe('a web hook', () => {
  it('takes JSON as senders write it, without waiting for a batch timer', async () => {
    const hook = await listening();
    const [one, two] = ['{"id":12345678901234567890,"é":1}', '{"id":2}'];
    const bodies = [
      [`[${one},\n${two}]`],
      [`\ufeff${one}\r\n\r\n${two}\r\n`],
      [gzipSync(`[${one},${two}]`), { 'content-encoding': 'gzip' }],
      [Buffer.from(`[${one},${two}]`, 'latin1'), { 'content-type': 'application/json; charset=ISO-8859-1' }],
    ];
    for (const body of bodies) {
      expect(await hook.post(...body)).toMatchObject({ status: 200, rows: 2 });
      expect(hook.events.splice(0).map(({ fields }) => fields)).toEqual([
        { id: 12345678901234567890n, é: 1 },
        { id: 2 },
      ]);
    }
    expect(await hook.post('{\n "a": {\n  "b": 1\n }\n}')).toMatchObject({ status: 200, rows: 1 });
  });

  it('refuses a bad request whole, and names the place', async () => {
    const hook = await listening({ max_body_size: '1kB' });
    const large = JSON.stringify({ text: 'x'.repeat(2000) });
    for (const [body, headers, status, error] of [
      ['{"a":1}\n{"a":', {}, 400, /^line 2 is not JSON/],
      ['[{"a":1},7]', {}, 400, /^row 2: expected a JSON object/],
      ['[{"a":1},{"time":"soon"}]', {}, 400, /^row 2: time/],
      [large, {}, 413, /1,000 bytes/],
      [gzipSync(large), { 'content-encoding': 'gzip' }, 413, /1,000 bytes/],
      ['{}', { origin: 'https://example.com' }, 403, /without a token/],
    ]) {
      expect(await hook.post(body, headers)).toMatchObject({ status, error: expect.stringMatching(error) });
    }
    const send = (headers) =>
      new Promise((done) => {
        const sent = request(hook.url, { method: 'POST', headers }, ({ statusCode }) => done(statusCode));
        sent.write(large);
        sent.end();
      });
    expect([await send({}), await send({ host: 'example.com' })]).toEqual([413, 403]);
    expect(hook.events).toEqual([]);
  });

  it('needs a token beyond loopback, and then asks for it', async () => {
    expect(await mistakesIn({ source: { webhook: { port: 1, host: '0.0.0.0' } } })).toContain('needs a "token"');
    const hook = await listening({ token: 'open-sesame' });
    const tries = [
      [{}],
      [{ authorization: 'Bearer open-sesam' }],
      [{ authorization: 'Bearer open-sesame' }],
      [{}, '?apikey=open-sesame'],
    ];
    const answers = await Promise.all(tries.map((given) => hook.post('{}', ...given)));
    expect(answers.map(({ status }) => status)).toEqual([401, 401, 200, 200]);
    expect(hook.logged.join()).not.toContain('sesam');
  });

  it('answers only once the rows are stored, with 429 meanwhile, and also through a stop', async () => {
    const { open, write } = gate();
    const hook = await listening({}, { write });
    const [body, statuses] = [JSON.stringify({ text: 'x'.repeat(4e6) }), []];
    const answers = Array.from({ length: 12 }, () =>
      hook.post(body).then((answer) => (statuses.push(answer.status), answer)),
    );
    await expect.poll(() => hook.stages[0].out + statuses.length).toBe(12);
    expect(new Set(statuses)).toEqual(new Set([429]));
    hook.stop();
    open();
    const all = await Promise.all(answers);
    expect(all.filter(({ status }) => status === 200)).toHaveLength(hook.events.length);
    expect(all.filter(({ status }) => status !== 200)).toMatchObject(
      Array(12 - hook.events.length).fill({ status: 429, wait: '1' }),
    );
    expect(hook.events.length).toBeGreaterThan(0);
  });

  it('never says that rows are stored which a sink has lost', async () => {
    const hook = await listening(
      {},
      { write: (_, run) => (run.fail(new Error('lost')), Promise.reject(new Error('lost'))) },
    );
    expect(await hook.post('{}')).toMatchObject({ status: 503 });
  });

  it('answers before a window closes', async () => {
    const hook = await listening({}, {}, [{ aggregate: { every: '1d', count: 'n' } }]);
    expect(await hook.post('[{},{}]')).toMatchObject({ status: 200 });
    hook.stop();
    expect((await hook.ended).column('n')).toEqual([2]);
  });

  it('does not start behind RxJS operators, whose events it could not answer for', async () => {
    const bare = defineOperator({
      name: 'bare',
      summary: '',
      options: {},
      example: {},
      create: () => map((event) => event),
    });
    const run = await startStream({ source: { webhook: { port: 0 } }, operators: ['bare'] }, { components: [bare] });
    expect((await run.ended).error.message).toMatch(/RxJS operators in s\/bare/);
  });
});
