import type { Plan } from '../../engine/plan.js';
import { defineCommand, last, setOption } from '../command.js';
import { serveOptions, serverFor } from '../serve-options.js';

const text = { type: 'string', requiresArg: true, coerce: last<string> } as const;

export const replayCommand = defineCommand({
  usage: 'replay <files..>',
  summary: 'Store the sightings and torrents in packet captures, or run a pipeline on recorded traffic',
  options: (cli) =>
    cli
      .positional('files', {
        type: 'string',
        array: true,
        demandOption: true,
        describe: 'pcap, pcapng or WARC files, plain, gzip or zstd, or - for a capture on standard input',
      })
      .option('torrents', {
        ...text,
        describe: "A folder of .torrent files, for metadata that the capture doesn't hold",
      })
      .option('speed', { ...text, describe: "A multiple of the capture's own pace. Default: as fast as possible" })
      .option('from', { ...text, describe: 'Leave out what came before this time. UTC, unless it has an offset' })
      .option('to', { ...text, describe: 'Leave out what came at this time or later' })
      .option('origin', { ...text, describe: "A name for these captures in the store. Default: each file's own" })
      .option('pipeline', {
        ...text,
        describe:
          'A live pipeline to run with captures in place of its dht source, and WARCs in place of http and friends',
      })
      .option('set', setOption)
      .options(serveOptions)
      .example('$0 replay dht.pcap.gz', 'A capture from tcpdump, Wireshark or "weir run --record"')
      .example('$0 replay dht.pcap --speed 1 --serve', 'Watch it in a browser, as if it were live')
      .example('tcpdump -U -w - | $0 replay -', 'Packets as they are captured')
      .example('$0 replay day.pcapng --from "2026-03-01 14:00" --to "2026-03-01 15:00"', 'One hour')
      .example('$0 replay day.pcapng --pipeline mine.yaml --data trial', "Try a change on yesterday's traffic")
      .example('$0 replay pages.warc.gz --pipeline mine.yaml', 'The same for the pages that "weir run --record" saw'),
  async run({ files, torrents, speed, from, to, origin, pipeline, set, serve, serveHost, data, clickhouse, cluster }) {
    const { UsageError } = await import('../../base/errors.js');
    const { loadPipeline, parseSettings } = await import('../pipelines.js');
    const { execute } = await import('../execute.js');
    const { isWarc, withWarcs } = await import('../recordings.js');
    const [paths, warcs]: [string[], string[]] = [[], []];
    for (const file of files) ((await isWarc(file)) ? warcs : paths).push(file);
    if (paths.includes('-') && process.stdin.isTTY) {
      throw new UsageError('"-" reads a capture from a pipe, as in: tcpdump -U -w - | weir replay -');
    }
    const flags = Object.entries({ speed, from, to, origin }).filter(([, value]) => value !== undefined);
    if (paths.length === 0 && flags[0]) throw new UsageError(`--${flags[0][0]} is for captures, and not for a WARC`);
    const { captureOptions } = await import('../capture-options.js');
    const options = paths.length > 0 ? captureOptions({ paths, speed, from, to, origin }) : undefined;
    const run = async (plan: Plan): Promise<number> =>
      execute(plan, { data, clickhouse, cluster, offline: true, beforeStart: await serverFor(serve, serveHost) });

    if (pipeline === undefined) {
      if (warcs[0]) throw new UsageError(`${warcs[0]} is a WARC; name the pipeline to read its pages with --pipeline`);
      const given = { ...Object.fromEntries(flags), paths, ...(torrents !== undefined && { torrents }) };
      return run(await loadPipeline('replay', { ...parseSettings(set), ...given }));
    }
    const { withCaptures } = await import('../../sources/capture/in-place-of-dht.js');
    const live = await loadPipeline(pipeline, parseSettings(set));
    const offline = warcs.length > 0 ? withWarcs(live, warcs, torrents) : live;
    // Under its own name, it leaves the live pipeline's dead letters and saved state alone.
    return run({ ...(options ? withCaptures(offline, options, torrents) : offline), name: `${live.name}-replay` });
  },
});
