import { RejectedError } from '../base/errors.js';

/** A sink knows which events of a batch are at fault, and has written none. The others are given to it again. */
export class RejectedEvents extends RejectedError {
  constructor(readonly causes: ReadonlyMap<object, RejectedError>) {
    super([...causes.values()][0]?.message);
  }
}

/** `events.map`, but it goes on past each `RejectedError`, and then throws them all together. */
export function mapOrReject<Event extends object, Result>(
  events: readonly Event[],
  convert: (event: Event, index: number) => Result,
): Result[] {
  const results: Result[] = [];
  const causes = new Map<object, RejectedError>();
  for (const [index, event] of events.entries()) {
    try {
      results.push(convert(event, index));
    } catch (error) {
      if (!(error instanceof RejectedError)) throw error;
      causes.set(event, error);
    }
  }
  if (causes.size > 0) throw new RejectedEvents(causes);
  return results;
}
