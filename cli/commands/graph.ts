import { defineCommand, pipelineArgument, setOption } from '../command.js';

export const graphCommand = defineCommand({
  usage: 'graph <pipeline>',
  summary: 'Print a pipeline as a Mermaid flowchart',
  options: (cli) =>
    cli
      .positional('pipeline', pipelineArgument)
      .option('set', setOption)
      .example('$0 graph dht --set resolve=false', 'Disabled streams are left out'),
  async run({ pipeline, set }) {
    const { flowchart } = await import('../flowchart.js');
    const { findPipeline, parseSettings } = await import('../pipelines.js');
    const { printLines } = await import('../print-lines.js');
    const { catalogue } = await import('../../catalogue.js');
    const { loadPlan } = await import('../../engine/config/load.js');
    const plan = await loadPlan(findPipeline(pipeline), catalogue, parseSettings(set), { allowsUnset: true });
    return printLines(flowchart(plan));
  },
});
