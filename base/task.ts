/** Pure work that any thread can do. Its input and output must survive `structuredClone`, and are best bytes or text. */
export interface Task<In, Out> {
  /** The `import.meta.url` of the file that exports `work` under its own name. */
  module: string;
  work: (input: In) => Out | Promise<Out>;
}

export interface Done<Out> {
  output: Out;
  /** The time that the work took. */
  ms: number;
}

/** A task and its input, as a worker gets them. */
export interface Job {
  module: string;
  name: string;
  input: unknown;
}

export async function timed<In, Out>(work: Task<In, Out>['work'], input: In): Promise<Done<Out>> {
  const start = performance.now();
  return { output: await work(input), ms: performance.now() - start };
}

/** What a worker thread runs. It gives nothing if the work throws. */
export default async function doJob({ module, name, input }: Job): Promise<Done<unknown> | undefined> {
  const exported = (await import(module)) as Record<string, (input: unknown) => unknown>;
  return timed(exported[name] as (input: unknown) => unknown, input).catch(() => undefined);
}
