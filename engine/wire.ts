import { EMPTY, filter, ignoreElements, merge, Observable, Subscription } from 'rxjs';
import { withinRun } from './ambient.js';
import type { WeirEvent } from './event.js';
import { Inlet } from './flow/inlet.js';
import { emitting, Outflow } from './flow/outflow.js';
import type { Plan, Step } from './plan.js';
import type { Run } from './run.js';

interface Output {
  events: Observable<WeirEvent>;
  /** The ids of the stages that the events come from. */
  stages: string[];
}

/** Adds a plan's stages to `run`, and gives the Observable that `run.execute` takes. */
export function wirePlan(plan: Plan, run: Run): Observable<never> {
  const outputs = new Map<string, (only?: readonly string[]) => Output>();
  const starts: (() => Inlet)[] = [];
  const ends: Observable<WeirEvent>[] = [];

  for (const { name, source, from, only, operators, sinks } of plan.streams) {
    const attach = (input: Output, { definition, options, id }: Step): Output => {
      const stage = run.addStage(id ?? `${name}/${definition.name}`, definition.role, input.stages);
      return { events: definition.attach(options, stage, input.events), stages: [stage.id] };
    };
    const inputs = from.flatMap((input) => outputs.get(input)?.(only) ?? []);
    let output = source ? attach({ events: EMPTY, stages: [] }, source) : joined(inputs, name, run);
    // An input that is a stream gives no other types in the first place.
    if (only && source) output = { ...output, events: output.events.pipe(filter(({ type }) => only.includes(type))) };
    const { events, stages } = operators.reduce(attach, output);

    const readers = new Outflow<WeirEvent>();
    const shared = (types?: readonly string[]): Output => ({
      events: new Observable((reader) => readers.add(reader, types)),
      stages,
    });
    starts.push(() => Inlet.open(run.scope, `the end of ${name}`, events, readers));
    outputs.set(name, shared);
    run.streams.set(name, readers);
    ends.push(...sinks.map((sink) => attach(shared(), sink).events));
  }

  return new Observable((subscriber) =>
    withinRun(run, () => {
      subscriber.add(
        merge(...ends)
          .pipe(ignoreElements())
          .subscribe(subscriber),
      );
      // Last stream first, so that every branch has subscribed before its input starts.
      const inlets = starts.toReversed().map((start) => start());
      const disconnect = (): void => inlets.forEach((inlet) => inlet.unsubscribe());
      run.abandoned.addEventListener('abort', disconnect);
      return disconnect;
    }),
  );
}

/** Like RxJS's `merge`, which the engine would have to watch: from outside, it looks as if it might keep events. */
function joined(inputs: readonly Output[], name: string, run: Run): Output {
  if (inputs.length === 1 && inputs[0]) return inputs[0];
  const events = emitting<WeirEvent>((outflow) => {
    const subscriptions = new Subscription();
    let running = inputs.length;
    const observer = {
      next: (event: WeirEvent) => outflow.next(event),
      error: (cause: unknown) => outflow.error(cause),
      complete: () => (--running === 0 ? outflow.complete() : undefined),
    };
    for (const input of inputs) subscriptions.add(Inlet.open(run.scope, name, input.events, observer));
    if (inputs.length === 0) outflow.complete();
    return subscriptions;
  });
  return { events, stages: inputs.flatMap(({ stages }) => stages) };
}
