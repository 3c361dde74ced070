import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { withinRun } from '../../engine/run.js';
import { defineSink, defineSource } from '../../engine/component.js';
import { DeadLetterFile } from '../../engine/dead-letters.js';
import { RejectedError } from '../../base/errors.js';
import { testRun } from '../support/engine.js';
import { sighting } from '../support/events.js';
import { fileWith } from '../support/weir.js';

it('starts a letter on a line of its own after one that was cut short', () => {
  const path = fileWith('letters.jsonl', '{"failed_at":"2026-');
  const letters = new DeadLetterFile(path, false);
  for (const subject of ['a', 'b']) letters.write({ stage: 's', reason: 'r', subject });
  const [, ...whole] = readFileSync(path, 'utf8').trimEnd().split('\n');
  expect(whole.map((line) => JSON.parse(line).input)).toEqual(['a', 'b']);
});

describe.runIf(existsSync('/dev/full'))('with the dead letters on a full disk', () => {
  const write = () => Promise.reject(new RejectedError('no'));
  const refuse = defineSink({ name: 'refuse', options: {}, open: () => ({ write }) });
  function execute(give) {
    const run = testRun({ deadLetters: new DeadLetterFile('/dev/full', false) });
    const source = defineSource({ name: 'one', options: {}, run: async (_, outlet) => give(outlet) });
    return [run, withinRun(run, () => run.execute(source().pipe(refuse())))];
  }

  it('a live run goes on, and counts the letter as dropped', async () => {
    const [run, ended] = execute((outlet) => outlet.emit(sighting(1)));
    await ended;
    expect(Object.fromEntries(run.stages.find(({ role }) => role === 'sink').drops)).toEqual({
      'dead letters full': 1,
    });
  });

  it('any other run fails with the cause, and commits nothing', async () => {
    const commits = [];
    const [, ended] = execute((outlet) => outlet.deliver([sighting(1)], () => commits.push(1)));
    await expect(ended).rejects.toThrow('no space left');
    expect(commits).toEqual([]);
  });
});
