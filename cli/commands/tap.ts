import { defineCommand, last } from '../command.js';

const text = { type: 'string', requiresArg: true, coerce: last<string> } as const;

export const tapCommand = defineCommand({
  usage: 'tap <pipeline> [stream]',
  summary: "Print a sample of a running stream's events as JSON Lines, with addresses hidden",
  options: (cli) =>
    cli
      .positional('pipeline', { type: 'string', demandOption: true, describe: "The run's name, or its file" })
      .positional('stream', {
        type: 'string',
        describe: 'One of its streams. Its events are shown as its sinks get them',
      })
      .option('rate', { ...text, default: '10/s', describe: 'The most events to show, up to 1000/s' })
      .option('limit', { ...text, describe: 'End after this many events' })
      .example('$0 tap dht torrents', 'Torrents as they are fetched')
      .example('$0 tap mine.yaml sightings --rate 100/s --limit 500', ''),
  async run(args) {
    const { tap } = await import('../tap.js');
    return tap(args);
  },
});
