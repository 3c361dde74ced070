import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { project } from '../support/project.js';
import { parseLines, root } from '../support/weir.js';

const PLUGIN = `import { appendFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { z } from 'zod';
import { defineOperator, defineSink, defineSource, mapAsync } from 'weir';
const say = (line) => console.log(JSON.stringify(line));
export const count = defineSource({
  name: 'count', summary: 'Counts.', gives: ['row'], options: { to: z.int().default(2).describe('The last') }, example: { to: 3 },
  async run({ to }, outlet) {
    for (let n = 1; n <= to; n++) await outlet.deliver([{ type: 'row', time: n, key: '', fields: { n } }], () => say('commit ' + n));
  },
});
export const slow = defineOperator({
  name: 'slow', summary: 'Waits.', options: {}, example: {},
  create: (_, stage) => mapAsync((event) => setTimeout(20, event), { stage }),
});
export default defineSink({
  name: 'shout', summary: 'Prints.', takes: ['row'], options: {}, example: {},
  open: () => ({ write: async (rows) => rows.forEach(({ fields }) => say('write ' + fields.n)) }),
});`;
const pipeline = (plugin, source = 'count') =>
  `plugins: ['${plugin}']\nstreams: { s: { source: ${source}, operators: slow, sinks: shout } }`;

async function expectGuarantee(user, file = 'p.yaml') {
  const { code, out, err } = await user.weir('run', file);
  expect({ code, err }).toMatchObject({ code: 0, err: expect.stringMatching(/s\/slow +2 +2 /) });
  expect(parseLines(out)).toEqual(['write 1', 'write 2', 'commit 1', 'commit 2']);
}

function withSecondCopy(user) {
  for (const name of ['dist', 'package.json'])
    cpSync(join(root, name), user.path('node_modules/weir', name), { recursive: true });
  symlinkSync(join(root, 'node_modules'), user.path('node_modules/weir/node_modules'));
  return user;
}

it('a lone file needs nothing installed, and is found from the pipeline', () =>
  expectGuarantee(project({ 'a #1/mine.mjs': PLUGIN, 'a #1/p.yaml': pipeline('mine.mjs') }), 'a #1/p.yaml'));

it('a package uses the running Weir, even beside another copy', () => {
  const manifest = '{ "name": "counter", "type": "module", "exports": { "import": "./main.js" } }';
  const files = { 'node_modules/counter/package.json': manifest, 'node_modules/counter/main.js': PLUGIN };
  return expectGuarantee(withSecondCopy(project({ ...files, 'p.yaml': pipeline('counter') })));
});

it('a plug-in that is bound to another copy is refused', async () => {
  const plugin = PLUGIN.replace("'weir'", "'./node_modules/weir/dist/index.js'");
  const user = withSecondCopy(project({ 'mine.mjs': plugin, 'p.yaml': pipeline('./mine.mjs') }));
  expect(await user.weir('check', 'p.yaml')).toMatchObject({
    code: 2,
    err: expect.stringContaining('another copy of Weir'),
  });
});

it('its options are checked, listed and in the schema', async () => {
  const user = project({ 'mine.mjs': PLUGIN, 'p.yaml': pipeline('./mine.mjs', '{ count: { too: 1 } }') });
  expect((await user.weir('check', 'p.yaml')).err).toBe(
    'p.yaml:2:36: unknown count option "too"; did you mean "to"?\n',
  );
  expect((await user.weir('list', 'p.yaml')).out).toMatch(/to \(integer; default 2\)[^]*shout \(sink\)/);
  expect((await user.weir('list', '--pipeline', 'p.yaml')).out).toMatch(/slow +Waits/);
  expect((await user.weir('list', '--schema', '--pipeline', 'p.yaml')).out).toContain('"The last"');
});

it.each([
  ['./gone.mjs', '', 'there is no file'],
  ['gone', '', 'no such file or installed package'],
  ['./mine.mjs', 'export const x = 1;', 'exports nothing made by'],
  ['./mine.mjs', 'export const = 1;', 'node --check'],
  ['./mine.mjs', '\nnothing();', 'mine.mjs:2:1)'],
  ['./mine.mjs', PLUGIN.replace("'count'", "'dht'"), 'there already is a source named "dht"'],
  ['./mine.mjs', PLUGIN.replace(/z\.int.*?last'\)/, '2'), 'must be a schema of zod 4'],
  ['./old/mine.js', PLUGIN, 'name it .mjs'],
])('%s that fails to load is one mistake with its cause (%#)', async (name, source, message) => {
  const files = { 'mine.mjs': source, 'old/mine.js': source, 'old/package.json': '{ "type": "commonjs" }' };
  const { code, err } = await project({ ...files, 'p.yaml': pipeline(name) }).weir('check', 'p.yaml');
  expect(code).toBe(2);
  expect(err.match(/^p\.yaml:.*/gm)).toEqual([expect.stringContaining(message)]);
  expect(err).not.toMatch(/^\s+at /m);
});
