import { defineCommand, last } from '../command.js';

export const listCommand = defineCommand({
  usage: 'list [name]',
  summary: "Show the components and shipped pipelines, or one's options, defaults and example",
  options: (cli) =>
    cli
      .positional('name', { type: 'string', describe: 'A component, a shipped pipeline or a pipeline file' })
      .option('pipeline', {
        type: 'string',
        requiresArg: true,
        coerce: last<string>,
        describe: "Include this pipeline's plug-ins",
      })
      .option('schema', { type: 'boolean', conflicts: 'name', describe: 'Print the JSON Schema of pipeline files' })
      .example('$0 list rate-limit', 'Its options')
      .example('$0 list dht', 'The source, and the shipped pipeline with its parameters')
      .example('$0 list mine.yaml', "Your pipeline's parameters and plug-ins"),
  async run({ name, pipeline, schema }) {
    const { catalogue } = await import('../../catalogue.js');
    const { pipelineSchema } = await import('../../engine/config/json-schema.js');
    const { loadDefinitions } = await import('../../engine/listing.js');
    const { loadCatalogue } = await import('../../engine/config/load.js');
    const { matchName, unknownName } = await import('../../base/names.js');
    const { UsageError } = await import('../../base/errors.js');
    const { describeComponent, describePipeline, listComponents, listShippedPipelines } = await import('../listing.js');
    const { findPipeline, shippedPipelines } = await import('../pipelines.js');
    const { printLines } = await import('../print-lines.js');

    if (name !== undefined && /[./\\]/.test(name)) {
      const plugins = await loadDefinitions((await loadCatalogue(name, catalogue)).slice(catalogue.length));
      return printLines([...(await describePipeline(name)), ...plugins.flatMap(describeComponent)].slice(0, -1));
    }
    const definitions = await loadDefinitions(
      pipeline ? await loadCatalogue(findPipeline(pipeline), catalogue) : catalogue,
    );
    if (schema) return printLines(JSON.stringify(pipelineSchema(definitions), undefined, 2).split('\n'));
    if (name === undefined) {
      const hint = '"weir list NAME" shows the options or parameters of one.';
      return printLines([...listComponents(definitions), ...(await listShippedPipelines()), hint]);
    }
    const shipped = matchName(name, shippedPipelines());
    const lines = [
      ...definitions.filter((definition) => matchName(name, [definition.name])).flatMap(describeComponent),
      ...(shipped ? await describePipeline(shipped) : []),
    ];
    if (lines.length > 0) return printLines(lines.slice(0, -1));
    const names = new Set([...definitions.map((definition) => definition.name), ...shippedPipelines()]);
    const advice = pipeline ? '' : "\nFor a plug-in's components, add --pipeline FILE.";
    throw new UsageError(unknownName('component or pipeline', name, [...names]) + advice);
  },
});
