import type { ArgumentsCamelCase, Argv } from 'yargs';

/** The options of every command. */
export interface GlobalOptions {
  data: string;
  clickhouse: string | undefined;
  cluster: string | undefined;
}

export interface Command {
  /** Adds the command, which hands its work to `start` once the arguments are valid. */
  register(cli: Argv<GlobalOptions>, start: (work: () => Promise<number | void>) => void): void;
}

interface CommandSpec<Options> {
  /** In yargs' form: `search <terms..>`. */
  usage: string;
  summary: string;
  options(cli: Argv<GlobalOptions>): Argv<Options>;
  /** Gives the exit status, 0 by default. It imports what it needs itself, so that `--help` loads almost nothing. */
  run(args: ArgumentsCamelCase<Options>): Promise<number | void>;
}

export function defineCommand<Options>(spec: CommandSpec<Options>): Command {
  return {
    register: (cli, start) =>
      void cli.command<Options>(
        spec.usage,
        spec.summary,
        (inner) => spec.options(inner),
        (args) => start(() => spec.run(args)),
      ),
  };
}

export const FORMATS = ['table', 'jsonl', 'csv', 'tsv', 'parquet'] as const;
export type Format = (typeof FORMATS)[number];

/** For an option that takes one value: given twice, the last counts. */
export function last<Value>(value: Value | Value[]): Value {
  return Array.isArray(value) ? (value.at(-1) as Value) : value;
}

export const formatOption = {
  choices: FORMATS,
  default: 'table',
  coerce: (value: string | string[]) => last(value).toLowerCase() as Format,
  requiresArg: true,
  describe: 'How to print the rows',
} as const;

export const pipelineArgument = {
  type: 'string',
  demandOption: true,
  describe: 'A YAML file, or a shipped pipeline by name',
} as const;

export const setOption = {
  type: 'string',
  array: true,
  nargs: 1,
  describe: "Set one of the pipeline's parameters, as name=value. A list is comma-separated",
} as const;
