import { UsageError } from '../base/errors.js';
import type { Plan, Step } from '../engine/plan.js';
import { Peekable } from '../protocols/input/chunks.js';
import { InputFile } from '../protocols/input/input-file.js';

const WARC_START = 'WARC/';

/** By its content. Anything else is taken for a capture, whose reader says what is wrong with it. */
export async function isWarc(path: string): Promise<boolean> {
  const file = await InputFile.at(path);
  // Looking into a pipe would use up its start.
  if (file.size === undefined) return /\.warc(\.\w+)?$/i.test(path);
  const reading = new AbortController();
  const bytes = new Peekable(file.bytes(reading.signal));
  const start = await bytes.peek(WARC_START.length).catch(() => undefined);
  bytes.close();
  return start?.toString('latin1').startsWith(WARC_START) ?? false;
}

/** A live pipeline whose `http` and `friends` sources read these files, with `folder` for its `resolve` steps. */
export function withWarcs(plan: Plan, warc: readonly string[], folder: string | undefined): Plan {
  const readsPages = (step?: Step): step is Step => step !== undefined && 'warc' in step.definition.schema.shape;
  if (!plan.streams.some(({ source }) => readsPages(source))) {
    throw new UsageError(`--pipeline: ${plan.file} has no "http" or "friends" source to read ${warc[0]}`);
  }
  const given = (step: Step, options: object): Step => ({ ...step, options: { ...step.options, ...options } });
  const streams = plan.streams.map(({ source, operators, ...stream }) => ({
    ...stream,
    source: readsPages(source) ? given(source, { warc }) : source,
    operators: operators.map((step) => (folder && step.definition.name === 'resolve' ? given(step, { folder }) : step)),
  }));
  return { ...plan, streams };
}
