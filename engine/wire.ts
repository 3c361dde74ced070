import { connectable, EMPTY, filter, ignoreElements, merge, Observable, Subject, type Connectable } from 'rxjs';
import { withinRun } from './ambient.js';
import type { WeirEvent } from './event.js';
import type { Plan, Step } from './plan.js';
import type { Run } from './run.js';

interface Output {
  events: Observable<WeirEvent>;
  /** The ids of the stages that the events come from. */
  stages: string[];
}

/** Adds a plan's stages to `run`, and gives the Observable that `run.execute` takes. */
export function wirePlan(plan: Plan, run: Run): Observable<never> {
  const outputs = new Map<string, Output>();
  const streams: Connectable<WeirEvent>[] = [];
  const ends: Observable<WeirEvent>[] = [];

  for (const { name, source, from, only, operators, sinks } of plan.streams) {
    const attach = (input: Output, { definition, options }: Step): Output => {
      const stage = run.addStage(`${name}/${definition.name}`, definition.role, input.stages);
      return { events: definition.attach(options, stage, input.events), stages: [stage.id] };
    };
    const inputs = from.flatMap((input) => outputs.get(input) ?? []);
    let output = source
      ? attach({ events: EMPTY, stages: [] }, source)
      : { events: merge(...inputs.map(({ events }) => events)), stages: inputs.flatMap(({ stages }) => stages) };
    if (only) output = { ...output, events: output.events.pipe(filter(({ type }) => only.includes(type))) };
    output = operators.reduce(attach, output);

    const shared = { ...output, events: connectable(output.events, { connector, resetOnDisconnect: false }) };
    streams.push(shared.events);
    outputs.set(name, shared);
    ends.push(...sinks.map((sink) => attach(shared, sink).events));
  }

  return new Observable((subscriber) =>
    withinRun(run, () => {
      subscriber.add(
        merge(...ends)
          .pipe(ignoreElements())
          .subscribe(subscriber),
      );
      // Last stream first, so that every branch has subscribed before its input starts.
      const connections = streams.toReversed().map((stream) => stream.connect());
      const disconnect = (): void => connections.forEach((connection) => connection.unsubscribe());
      run.abandoned.addEventListener('abort', disconnect);
      return disconnect;
    }),
  );
}

const connector = (): Subject<WeirEvent> => new Subject();
