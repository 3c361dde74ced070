// Runs the examples in the manual, each page in a folder of its own. CONTRIBUTING.md says how to mark a block.
import { chmodSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { basename, delimiter, dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { beforeAll, describe, expect, it } from 'vitest';
import { catalogue } from '../../catalogue.js';
import { itemsOf, parseYaml } from '../../engine/config/document.js';
import { Problems } from '../../engine/config/problems.js';
import { readStep } from '../../engine/config/steps.js';
import { openStore } from '../../store/open.js';
import { project } from '../support/project.js';
import { atEnd, scratch } from '../support/scratch.js';
import { bin, root, weir } from '../support/weir.js';

const pages = ['README.md', ...readdirSync(join(root, 'docs')).map((name) => `docs/${name}`)].filter((page) =>
  page.endsWith('.md'),
);
const SUCCESS = { code: 0 };
const helps = new Map();
let store;

beforeAll(async () => {
  const data = scratch();
  await weir('sample', '--data', data);
  store = await openStore({ data });
  atEnd(() => store.close());
});

function blocksOf(text) {
  return [...text.matchAll(/^( *)```(\w+)(.*)\n([^]*?)^\1```/gm)].map(
    ({ 1: indent, 2: language, 3: info, 4: body, index }) => ({
      language,
      words: info.trim().split(/\s+/),
      file: /file=(\S+)/.exec(info)?.[1],
      code: body.replaceAll(new RegExp(`^${indent}`, 'gm'), ''),
      line: text.slice(0, index).split('\n').length,
    }),
  );
}

async function checkYaml({ code, file, line }, user) {
  const name = file ?? `line-${line}.yaml`;
  if (file?.endsWith('.test.yaml')) return expect(await user.weir('test', file)).toMatchObject(SUCCESS);
  if (/^streams:/m.test(code)) {
    user.write(name, code);
    return expect(await user.weir('check', name)).toMatchObject({ ...SUCCESS, err: `${name}: ok\n` });
  }
  const problems = new Problems(name);
  const value = parseYaml(code, problems);
  const roles = { source: 'source', operators: 'operator', sinks: 'sink' };
  const roleOf = (step) =>
    catalogue.findLast(({ name }) => name === (step.entries?.[0]?.key ?? step.text))?.role ?? 'operator';
  const steps =
    value.kind === 'list'
      ? value.items.map((step) => [step, roleOf(step)])
      : (value.entries ?? []).flatMap(({ key, value }) =>
          roles[key] ? itemsOf(value).map((step) => [step, roles[key]]) : [],
        );
  // A fragment's parameters have no values.
  for (const [step, role] of steps)
    if (!JSON.stringify(step).includes('${')) await readStep(step, role, undefined, catalogue, problems);
  expect(() => problems.throwIfAny()).not.toThrow();
}

async function checkSql({ code, file }, user) {
  // A report is saved in the page's own data folder, and asks that store.
  if (file) return expect(await user.weir('report', basename(file, '.sql'))).toMatchObject(SUCCESS);
  for (const sql of code.split(/;[ \t]*(?:--.*)?$/m).filter((text) => text.replace(/--.*/g, '').trim())) {
    await expect(buffer(store.query({ sql, format: 'TSV', free: true }))).resolves.toBeInstanceOf(Buffer);
  }
}

async function checkProgram({ code, language, words, line, file = `line-${line}.${language}` }, user) {
  user.write(file, code);
  if (language === 'ts') expect(await user.compile('--skipLibCheck', file)).toMatchObject({ ...SUCCESS, out: '' });
  const args = [...(words.includes('no-run') ? ['--check'] : []), file.replace(/\.ts$/, '.js')];
  expect(await user.run(process.execPath, args)).toMatchObject(SUCCESS);
}

async function checkShell({ code, words, output }, user) {
  if (words.includes('run')) {
    const PATH = [user.path('node_modules/.bin'), dirname(process.execPath), process.env.PATH].join(delimiter);
    const result = await user.run('bash', ['-e', '-c', code], { PATH });
    expect(result).toMatchObject(SUCCESS);
    return expect(result.out).toContain(output?.split('…')[0] ?? '');
  }
  const bare = code.replaceAll('\\\n', ' ').replace(/'[^']*'|"[^"]*"|(^|\s)#.*/gm, ' ');
  for (const [, command, rest] of bare.matchAll(/(?:^|npx |[|&] |=\S* )weir ([a-z]+)([^|&;\n]*)/gm)) {
    if (!helps.has(command)) helps.set(command, (await weir(command, '--help')).out);
    if (command !== 'completion') expect(helps.get(command)).toMatch(new RegExp(`^weir ${command}\\b`));
    for (const [, flag] of rest.split(' -- ')[0].matchAll(/ (--[a-z-]+)/g))
      expect(helps.get(command)).toContain(`${flag} `);
  }
  expect(await user.run('bash', ['-n', '-c', code])).toMatchObject(SUCCESS);
}

const CHECKS = { yaml: checkYaml, sql: checkSql, ts: checkProgram, js: checkProgram, sh: checkShell };

const examplesIn = (page) =>
  blocksOf(readFileSync(join(root, page), 'utf8')).filter(({ words }) => !words.includes('skip'));
const hasChecks = (page) => examplesIn(page).some(({ language }) => CHECKS[language]);

describe.each(pages.filter(hasChecks))('%s', (page) => {
  const blocks = examplesIn(page);
  for (const [index, { words, code }] of blocks.entries())
    if (words.includes('output')) blocks[index - 1].output = code;
  let user;
  beforeAll(() => {
    user = project({
      'node_modules/.bin/weir': `#!/bin/sh\nexec '${process.execPath}' '${bin}' "$@"\n`,
    }).linkPackages();
    chmodSync(user.path('node_modules/.bin/weir'), 0o755);
    symlinkSync(join(root, 'sample'), user.path('sample'));
    for (const { file, code } of blocks) if (file) user.write(file, code);
  });

  for (const block of blocks.filter(({ language }) => CHECKS[language])) {
    it(`${block.language} at line ${block.line}`, () => CHECKS[block.language](block, user));
  }
});
