import yargs from 'yargs';
import { causeOf, UsageError, WeirError } from '../base/errors.js';
import { printable } from '../base/log.js';
import { ownVersion } from '../package-root.js';
import { last } from './command.js';
import { commands } from './commands.js';

/** Stands before an argument that came after `--`, since yargs would not give it to a command's positionals. */
const LITERAL = '\0';

async function main(words: string[]): Promise<number> {
  const dashes = words.includes('--') ? words.indexOf('--') : words.length;
  const marked = [...words.slice(0, dashes), ...words.slice(dashes + 1).map((word) => LITERAL + word)];
  // yargs drops a lone hyphen from a list of positionals, and takes SQL that starts with a comment for a flag.
  const cli = yargs(marked.map((word) => (/^-([^=]*\s|$)/.test(word) ? LITERAL + word : word)))
    .scriptName('weir')
    .usage('$0 <command>\n\nCrawls the BitTorrent DHT and friend pages into ClickHouse and Kafka.')
    .parserConfiguration({ 'parse-positional-numbers': false, 'parse-numbers': false, 'dot-notation': false })
    .option('data', {
      type: 'string',
      default: process.env.WEIR_DATA || './weir-data',
      defaultDescription: '$WEIR_DATA or ./weir-data',
      coerce: last<string>,
      requiresArg: true,
      describe: 'Folder of the embedded store and saved state',
    })
    .option('clickhouse', {
      type: 'string',
      default: process.env.WEIR_CLICKHOUSE || undefined,
      defaultDescription: '$WEIR_CLICKHOUSE',
      coerce: last<string | undefined>,
      describe: 'URL of a ClickHouse server to use in place of the embedded store',
    })
    .option('cluster', {
      type: 'string',
      default: process.env.WEIR_CLUSTER || undefined,
      defaultDescription: '$WEIR_CLUSTER',
      coerce: last<string | undefined>,
      describe: 'Name of a ClickHouse cluster. --clickhouse then lists all its servers, with commas',
    })
    .middleware(unmark)
    .completion('completion', 'Print a script for shell completion')
    .demandCommand(1, 'name a command')
    .recommendCommands()
    .strict()
    .version(ownVersion())
    .alias('help', 'h')
    .locale('en')
    .wrap(Math.min(process.stdout.columns || 100, 120))
    .exitProcess(false)
    .fail((message, error) => {
      throw error instanceof WeirError ? error : new UsageError(`${message || causeOf(error)}\nSee "weir --help".`);
    });
  let work: (() => Promise<number | void>) | undefined;
  for (const command of commands) command.register(cli, (chosen) => (work = chosen));
  await cli.parseAsync();
  return (await work?.()) ?? 0;
}

function unmark(args: Record<string, unknown>): void {
  const plain = (value: unknown): unknown => (typeof value === 'string' ? value.replace(LITERAL, '') : value);
  for (const [name, value] of Object.entries(args)) args[name] = Array.isArray(value) ? value.map(plain) : plain(value);
}

function report(error: unknown): number {
  if (process.env.WEIR_DEBUG) console.error(error);
  // A line that starts with a file and a place stays bare, so that editors can jump to it.
  const text = (error instanceof Error ? error.message || causeOf(error) : String(error))
    .split('\n')
    .map(printable)
    .join('\n');
  console.error('%s', /^\S[^\n]*:\d+:\d+: /.test(text) ? text : `weir: ${text}`);
  return error instanceof WeirError ? error.exitCode : 1;
}

process.on('uncaughtException', (error) => process.exit(report(error)));
process.exitCode = await main(process.argv.slice(2)).catch(report);
// Work that a stop abandoned, such as a write to a stalled reader, must not keep the process alive.
setTimeout(() => process.exit(), 250).unref();
