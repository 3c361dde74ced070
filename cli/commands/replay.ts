import { defineCommand, last, setOption } from '../command.js';
import { serveOptions, serverFor } from '../serve-options.js';

const text = { type: 'string', requiresArg: true, coerce: last<string> } as const;

export const replayCommand = defineCommand({
  usage: 'replay <captures..>',
  summary: 'Store the sightings and torrents in packet captures, without a network',
  options: (cli) =>
    cli
      .positional('captures', {
        type: 'string',
        array: true,
        demandOption: true,
        describe: 'pcap or pcapng files, plain, gzip or zstd, or - for standard input',
      })
      .option('torrents', {
        ...text,
        describe: "A folder of .torrent files, for metadata that the capture doesn't hold",
      })
      .option('speed', { ...text, describe: "A multiple of the capture's own pace. Default: as fast as possible" })
      .option('from', { ...text, describe: 'Leave out what came before this time. UTC, unless it has an offset' })
      .option('to', { ...text, describe: 'Leave out what came at this time or later' })
      .option('origin', { ...text, describe: "A name for these captures in the store. Default: each file's own" })
      .option('pipeline', { ...text, describe: 'A live pipeline to run with the captures in place of its dht source' })
      .option('set', setOption)
      .options(serveOptions)
      .example('$0 replay dht.pcap.gz', 'A capture from tcpdump, Wireshark or "weir run --record"')
      .example('$0 replay dht.pcap --speed 1 --serve', 'Watch it in a browser, as if it were live')
      .example('tcpdump -U -w - | $0 replay -', 'Packets as they are captured')
      .example('$0 replay day.pcapng --from "2026-03-01 14:00" --to "2026-03-01 15:00"', 'One hour')
      .example('$0 replay day.pcapng --pipeline mine.yaml --data trial', "Try a change on yesterday's traffic"),
  async run({ captures: paths, torrents, speed, from, to, origin, pipeline, set, serve, serveHost, data, clickhouse }) {
    const { UsageError } = await import('../../base/errors.js');
    const { loadPipeline, parseSettings } = await import('../pipelines.js');
    const { execute } = await import('../execute.js');
    const { captureOptions } = await import('../capture-options.js');
    const { withCaptures } = await import('../../sources/capture/in-place-of-dht.js');
    const options = captureOptions({ paths, speed, from, to, origin });
    if (paths.includes('-') && process.stdin.isTTY) {
      throw new UsageError('"-" reads a capture from a pipe, as in: tcpdump -U -w - | weir replay -');
    }
    const flags = Object.entries({ paths, torrents, speed, from, to, origin }).filter(
      ([, value]) => value !== undefined,
    );
    const plan =
      pipeline === undefined
        ? await loadPipeline('replay', { ...parseSettings(set), ...Object.fromEntries(flags) })
        : withCaptures(await loadPipeline(pipeline, parseSettings(set)), options, torrents);
    return execute(plan, { data, clickhouse, offline: true, beforeStart: await serverFor(serve, serveHost) });
  },
});
