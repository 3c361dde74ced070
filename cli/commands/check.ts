import { defineCommand, setOption } from '../command.js';

export const checkCommand = defineCommand({
  usage: 'check <pipelines..>',
  summary: "Report all of a pipeline's mistakes, without running it",
  options: (cli) =>
    cli
      .positional('pipelines', {
        type: 'string',
        array: true,
        demandOption: true,
        describe: 'YAML files, or shipped pipelines by name',
      })
      .option('set', setOption)
      .example('$0 check mine.yaml', '')
      .example('$0 check dht --set nodes=4', 'With the parameters of the run to come'),
  async run({ pipelines, set }) {
    const { UsageError } = await import('../../base/errors.js');
    const { isTestFile } = await import('../testing/cases.js');
    const { loadPipeline, parseSettings } = await import('../pipelines.js');
    const overrides = parseSettings(set);
    const mistakes: string[] = [];
    // So that `weir check *.yaml` works in a folder that has tests.
    const files = pipelines.filter((file) => !isTestFile(file));
    if (files.length === 0) throw new UsageError(`${pipelines.join(', ')}: test cases are run by "weir test"`);
    for (const pipeline of files) {
      try {
        await loadPipeline(pipeline, overrides);
        console.error('%s: ok', pipeline);
      } catch (error) {
        if (!(error instanceof UsageError)) throw error;
        mistakes.push(error.message);
      }
    }
    if (mistakes.length > 0) throw new UsageError(mistakes.join('\n'));
  },
});
