import { defineCommand } from '../command.js';

export const testCommand = defineCommand({
  usage: 'test [targets..]',
  summary: "Run a pipeline's test cases on a virtual clock, with no network or store",
  options: (cli) =>
    cli
      .positional('targets', {
        type: 'string',
        array: true,
        default: ['.'],
        defaultDescription: 'this folder',
        describe: 'Pipelines, NAME.test.yaml files, or folders of them',
      })
      .example('$0 test', 'Every NAME.test.yaml in this folder')
      .example('$0 test mine.yaml', 'The cases in mine.test.yaml'),
  async run({ targets }) {
    const { findTestFiles, runTestFiles } = await import('../test-files.js');
    return runTestFiles([...new Set(targets.flatMap(findTestFiles))]);
  },
});
