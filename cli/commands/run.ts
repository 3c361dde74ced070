import { defineCommand, last, pipelineArgument, setOption } from '../command.js';
import { serveOptions, serverFor } from '../serve-options.js';

export const runCommand = defineCommand({
  usage: 'run <pipeline>',
  summary: 'Run a pipeline until its sources end or it is stopped',
  options: (cli) =>
    cli
      .positional('pipeline', pipelineArgument)
      .option('set', setOption)
      .option('record', {
        type: 'string',
        requiresArg: true,
        coerce: last<string>,
        describe: 'Save the traffic to a new file for replay: .pcapng for the DHT, .warc.gz for friend pages',
      })
      .option('name', {
        type: 'string',
        requiresArg: true,
        coerce: last<string>,
        describe: "Keeps this run's saved state apart from other runs of the pipeline. Default: the file's name",
      })
      .options(serveOptions)
      .option('dry-run', {
        type: 'boolean',
        conflicts: ['record', 'serve'],
        describe: 'Print what would reach the sinks, and save nothing. Sources and operators still use the network',
      })
      .example('$0 run dht', 'Crawl the public DHT')
      .example('$0 run dht --serve', 'And watch and search it in a browser')
      .example('$0 run dht --set port=7000 --set nodes=4', 'With other parameters')
      .example('$0 run mine.yaml --data ~/crawl', 'Your own pipeline'),
  async run({ pipeline, set, record, name, serve, serveHost, dryRun, data, clickhouse, cluster }) {
    const { loadPipeline, parseSettings } = await import('../pipelines.js');
    const { execute } = await import('../execute.js');
    const { checkRunName } = await import('../../engine/runner.js');
    if (name !== undefined) checkRunName(name, '--name');
    const plan = await loadPipeline(pipeline, parseSettings(set));
    (await import('../../engine/config/input-files.js')).checkInputFiles(plan);
    if (dryRun) return (await import('../dry-run.js')).dryRun(plan, { name, data });
    (await import('../heap.js')).keepCrawlHeapSmall(plan);
    const beforeStart = await serverFor(serve, serveHost);
    return execute(plan, { name, data, clickhouse, cluster, record, exclusive: true, beforeStart });
  },
});
