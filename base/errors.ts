import { getSystemErrorMap } from 'node:util';

/** A failure that the user can act on and a restart won't mend. It ends the run, and is shown without a stack. */
export class WeirError extends Error {
  override readonly name: string = 'WeirError';
  readonly exitCode: number = 1;
}

/** A wrong call or pipeline. */
export class UsageError extends WeirError {
  override readonly name = 'UsageError';
  override readonly exitCode = 2;
}

/** Something that is expected back, such as a server that went away. A source or sink tries again without limit. */
export class UnavailableError extends Error {
  override readonly name = 'UnavailableError';
}

/** The fault lies with an event. A sink's batch is split until that event is found, and it goes to the dead letters. */
export class RejectedError extends Error {
  override readonly name = 'RejectedError';
}

/** An error's cause in words. System errors lose their code, call and path: the caller names the file. */
export function causeOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const { errno, syscall, code } = error as NodeJS.ErrnoException;
  const system = syscall && errno !== undefined ? getSystemErrorMap().get(errno)?.[1] : undefined;
  return system ?? (error.message || code || error.name);
}
