import { defineSource } from '../engine/component.js';
import { checkOptions, httpOptions, knownFields } from './http/options.js';

export const httpSource = defineSource({
  name: 'http',
  summary:
    'Polls a URL for RSS, Atom, JSON or HTML, follows its further pages, and gives a row for each item that it has ' +
    'not given before.',
  delivery:
    'At least once: an item is remembered once it is stored, so a crash may repeat the last ones. An item that comes ' +
    'and goes between two polls is missed.',
  gives: ['row'],
  records: 'pages',
  options: httpOptions,
  example: { url: 'https://example.com/releases.atom', every: '15m' },
  check: checkOptions,
  fieldsWith: knownFields,
  async run(options, outlet, stage) {
    const { runPolls } = await import('./http/run-polls.js');
    await runPolls(options, outlet, stage);
  },
});
