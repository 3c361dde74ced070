import { defineCommand, formatOption, last, setOption } from '../command.js';

export const deadLettersCommand = defineCommand({
  usage: 'dead-letters [action] [pipeline]',
  summary: 'List the events that failed by reason or, with "retry", feed each back to the stage where it failed',
  options: (cli) =>
    cli
      .positional('action', { type: 'string', describe: 'list (the default) or retry' })
      .positional('pipeline', { type: 'string', describe: "A run's name, or a pipeline's file. Default: all" })
      .option('format', { ...formatOption, choices: ['table', 'jsonl'] as const })
      .option('set', {
        ...setOption,
        describe: 'For retry: a parameter that differs from those of the run, as name=value',
      })
      .option('name', {
        type: 'string',
        requiresArg: true,
        coerce: last<string>,
        describe: "The run's name, if it is not the file's",
      })
      .example('$0 dead-letters', 'How many failed, where and why')
      .example('$0 dead-letters retry', 'With the pipeline as it is now, and the parameters of its run')
      .example('$0 dead-letters retry watch --set url=https://example.com/hook', 'With another value'),
  async run(args) {
    const { UsageError } = await import('../../base/errors.js');
    const { matchName, unknownName } = await import('../../base/names.js');
    const actions = ['list', 'retry'];
    const action = matchName(args.action ?? 'list', actions);
    if (!action && args.pipeline !== undefined) throw new UsageError(unknownName('action', args.action ?? '', actions));
    const chosen = { ...args, pipeline: action ? args.pipeline : args.action };
    if (action === 'retry') return (await import('../dead-letters/retry.js')).retry(chosen);
    if (args.set) throw new UsageError('--set is for "weir dead-letters retry"');
    return (await import('../dead-letters/list.js')).list(chosen);
  },
});
