import { defineCommand } from '../command.js';

const SAMPLE_DATA = './weir-sample-data';
const SEARCH = 'light';

export const sampleCommand = defineCommand({
  usage: 'sample',
  summary: 'Replay a small bundled capture of real clients, search it, and show what to try next',
  options: (cli) =>
    cli
      // Invented torrents must not end up in the store that the environment names.
      .default('data', SAMPLE_DATA, SAMPLE_DATA)
      .default('clickhouse', undefined, 'none')
      .default('cluster', undefined, 'none')
      .example('$0 sample', `Fill ${SAMPLE_DATA}. A second run adds nothing`),
  async run({ data, clickhouse, cluster }) {
    const { shipped } = await import('../../package-root.js');
    const { loadPipeline } = await import('../pipelines.js');
    const { execute } = await import('../execute.js');
    const { showSample } = await import('../show-sample.js');
    const plan = await loadPipeline('replay', { paths: [shipped('sample', 'base.pcap.gz')] });
    console.error('Replaying a capture of libtorrent, Transmission and aria2 sharing invented titles.\n');
    const status = await execute(plan, { data, clickhouse, cluster, offline: true });
    return status || showSample({ data, clickhouse, cluster }, SEARCH);
  },
});
