import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { httpSink } from '../../sinks/http.js';
import { BodyTemplate } from '../../sinks/http/template.js';
import { mistakes, through } from '../support/config.js';
import { sighting, torrent } from '../support/events.js';
import { webServer } from '../support/hook.js';
import { row, writeAll } from '../support/sinks.js';

const numbered = (count) => Array.from({ length: count }, (_, n) => row({ n }));

it('posts batches as JSON arrays, without addresses or search tokens', async () => {
  const hook = await webServer();
  const events = [sighting(1), torrent(2, { search: { name: 'x' } }), row({ n: 3 })];
  const url = `${hook.url.replace('//', '//me:p%40ss@')}/in?key=1`;
  await writeAll(httpSink({ url, batch_rows: 2, headers: { 'X-Team': 'a' } }), events);
  expect(hook.accepted()).toMatchObject([[{ type: 'sighting', id: 1 }, { name: 'torrent 2' }], [{ n: 3 }]]);
  expect(hook.requests[0].body).not.toMatch(/127\.9|"port"|"search"/);
  expect(hook.requests[0]).toMatchObject({
    method: 'POST',
    url: '/in?key=1',
    headers: { 'content-type': 'application/json', 'x-team': 'a', authorization: `Basic ${btoa('me:p@ss')}` },
  });
});

it('sends JSON Lines, or a body for each event', async () => {
  const hook = await webServer();
  await writeAll(httpSink({ url: hook.url, format: 'jsonl', method: 'PUT' }), numbered(2));
  await writeAll(httpSink({ url: hook.url, body: { text: 'No. {{ n + 1 }}', n: '{{ n }}' } }), numbered(2));
  expect(hook.requests.map(({ method, body }) => `${method} ${body}`)).toEqual([
    'PUT {"n":0}\n{"n":1}\n',
    'POST {"text":"No. 1","n":0}',
    'POST {"text":"No. 2","n":1}',
  ]);
});

it('waits as long as Retry-After asks, backs off without it, and repeats the same key', async () => {
  const answers = [[429, { 'retry-after': '1' }], 503, 200];
  const hook = await webServer(() => answers.shift());
  const run = await writeAll(httpSink({ url: hook.url }), numbered(2));
  expect(run).toMatchObject({ error: undefined, letters: [] });
  expect(hook.requests[1].time - hook.requests[0].time).toBeGreaterThanOrEqual(990);
  expect(hook.accepted()).toEqual([[{ n: 0 }, { n: 1 }]]);
  expect(new Set(hook.requests.map(({ headers }) => headers['idempotency-key'])).size).toBe(1);
});

it("sets aside only the event that is refused, with the server's reason but no secret", async () => {
  const hook = await webServer(({ body, url, headers }) =>
    body.includes('"n":5') ? [422, {}, `bad n at ${url} for ${headers.authorization}`] : 200,
  );
  const sink = httpSink({ url: `${hook.url}/T0PSECRET`, headers: 'Authorization: Bearer hunter22' });
  const { letters, logged } = await writeAll(sink, numbered(8));
  expect(hook.accepted().flatMap((batch) => batch.map(({ n }) => n))).toEqual([0, 1, 2, 3, 4, 6, 7]);
  expect(letters).toMatchObject([{ subject: { fields: { n: 5 } }, reason: expect.stringMatching(/422.*bad n/) }]);
  expect(JSON.stringify([letters, logged])).not.toMatch(/T0PSECRET|hunter22/);
});

it.each([
  [401, /401 Unauthorized; check url/],
  [302, /redirects are not followed/],
  [400, /every request was refused/],
])('ends the run when all is answered %i, and loses nothing', async (status, message) => {
  const hook = await webServer(() => [status, { location: '/elsewhere' }]);
  const { error, letters } = await writeAll(httpSink({ url: hook.url }), numbered(500));
  expect(error.message).toMatch(message);
  expect(new Set(letters.map(({ subject }) => subject.fields.n)).size).toBe(500);
  expect(hook.requests.length).toBeLessThan(250);
});

describe('a body', () => {
  const render = (body, name, type) => new BodyTemplate(body, type).render(row({ name, size: 2 }));

  it('keeps its structure whatever a name holds', () => {
    const names = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: fc.constantFrom(...'"\\{}&=\n$') }));
    const property = fc.property(names, (name) => {
      const wanted = { a: `<${name}>`, b: name, c: 2 };
      expect(JSON.parse(render({ a: '<{{ name }}>', b: '{{name}}', c: '{{ size }}' }, name))).toEqual(wanted);
      expect(JSON.parse(render('{"a": "<{{ name }}>", "b": {{ name }}, "c": {{ size }} }', name))).toEqual(wanted);
      const form = new URLSearchParams(render({ a: '{{ name }}' }, name, 'application/x-www-form-urlencoded'));
      expect([...form]).toEqual([['a', name]]);
    });
    fc.assert(property, { seed: 1, numRuns: 100 });
  });

  it('escapes for the markup of its receiver', () => {
    expect(render('{{ name | slack }}', '<!channel> & co')).toBe('&lt;!channel&gt; &amp; co');
    expect(render('{{ name | Markdown }}', '[a](b) @all')).toBe('\\[a\\]\\(b\\) \\@\u2060all');
    expect(render('<b>{{ name }}</b>', '<i>"', 'text/html')).toBe('<b>&lt;i&gt;&quot;</b>');
    expect(render('[new] {{ size > 1 || false }}', '')).toBe('[new] true');
  });

  it.each([
    [`body: '{{ clint }}'`, /did you mean "client"/],
    [`body: '{{ address }}'`, /keep_addresses/],
    [`body: '{{ client'`, /lacks its }}/],
    [`body: '{{ client | slak }}'`, /did you mean "slack"/],
    [`body: '{"a": {{ client }},}'`, /not JSON/],
    ['body: { text: {{ client }} }', /quotes/],
    ['body: a, format: jsonl', /for batches/],
    ['headers: { Host: a }', /sets "host" itself/],
  ])('%s is a mistake', async (options, message) => {
    const pipeline = through('sighting', ['dedupe: { by: id }'], `http: { url: 'http://127.0.0.1/', ${options} }`);
    expect((await mistakes(pipeline)).join('\n')).toMatch(message);
  });
});
