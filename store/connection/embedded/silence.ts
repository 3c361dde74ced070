import { setTimeout as sleep } from 'node:timers/promises';
import { UnavailableError } from '../../../base/errors.js';
import type { Log } from '../../../base/log.js';
import { holderPid } from './holder.js';
import { pingHolder } from './socket.js';

const CHECK_MS = 2000;
/** Counted in checks and not by the clock, since this process may have been suspended as well. */
const CHECKS_BEFORE_WARNING = 2;
const CHECKS_BEFORE_GIVING_UP = 10;

export function silentHolder(data: string): string {
  const pid = holderPid(data);
  const advice = pid ? `"fg" or "kill -CONT ${pid}"` : '"fg"';
  return (
    `${pid ? `process ${pid}` : 'another process'} holds the store in ${data}, but doesn't answer. ` +
    `If it is suspended, as by Ctrl-Z, resume it with ${advice}`
  );
}

/**
 * Waits for the holder's answer to `ask`. A statement may take hours, but a holder that is at work answers a ping at
 * once, and a suspended one doesn't. Without a `log` to warn in, it gives up where it would have warned.
 */
export async function unlessSilent<Result>(
  data: string,
  log: Log | undefined,
  signal: AbortSignal | undefined,
  ask: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const ended = new AbortController();
  const follow = (): void => ended.abort(signal?.reason);
  const watch = async (): Promise<void> => {
    for (let silent = 0; silent < (log ? CHECKS_BEFORE_GIVING_UP : CHECKS_BEFORE_WARNING);) {
      if (silent === 0) await sleep(CHECK_MS, undefined, { signal: ended.signal });
      silent = (await pingHolder(data, CHECK_MS)) ? 0 : silent + 1;
      ended.signal.throwIfAborted();
      if (silent === CHECKS_BEFORE_WARNING) log?.warn(`${silentHolder(data)}. Waiting.`);
    }
    ended.abort(new UnavailableError(silentHolder(data)));
  };
  signal?.throwIfAborted();
  signal?.addEventListener('abort', follow);
  // It fails only by being told to end.
  watch().catch(() => undefined);
  try {
    return await ask(ended.signal);
  } finally {
    signal?.removeEventListener('abort', follow);
    ended.abort();
  }
}
