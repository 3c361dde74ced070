import { unlessSilent } from '../store/connection/embedded/silence.js';
import type { StoreLocation } from '../store/open.js';

/** A person at a page gives up on a silent holder of the store at the point where a pipeline starts to warn of it. */
export function whileResponding<Result>(
  { data, clickhouse }: StoreLocation,
  signal: AbortSignal | undefined,
  ask: (signal: AbortSignal | undefined) => Promise<Result>,
): Promise<Result> {
  return clickhouse ? ask(signal) : unlessSilent(data, undefined, signal, ask);
}
