import { defineCommand, last } from '../command.js';

export const initCommand = defineCommand({
  usage: 'init [template]',
  summary: 'Write a commented pipeline and its tests into this folder',
  options: (cli) =>
    cli
      .positional('template', {
        type: 'string',
        default: 'starter',
        describe: 'starter, plugin, or a shipped pipeline to copy',
      })
      .option('name', {
        type: 'string',
        requiresArg: true,
        coerce: last<string>,
        describe: 'Write NAME.yaml and NAME.test.yaml',
      })
      .example('$0 init', 'A small pipeline that reads the sample capture')
      .example('$0 init plugin', 'The same with an operator of your own')
      .example('$0 init dht --name crawl', 'A copy of the DHT crawl to change'),
  async run({ template, name }) {
    const { UsageError } = await import('../../base/errors.js');
    const { writeTemplate } = await import('../templates.js');
    const stem = name?.replace(/\.ya?ml$/i, '');
    if (stem !== undefined && !/^[\p{L}\p{N}_][\p{L}\p{N}_-]{0,99}$/u.test(stem)) {
      throw new UsageError('--name takes up to 100 letters, digits, hyphens and underscores');
    }
    const files = writeTemplate(template, stem);
    console.error('Wrote %s. Next:', files.join(', '));
    for (const command of ['test', 'run']) console.error('  weir %s %s', command, files[0]);
  },
});
