import { EMPTY, ignoreElements, merge, Observable, type Observer, type Subscription } from 'rxjs';
import { fanIn } from './branches.js';
import type { EventType, WeirEvent } from './event.js';
import { Flow, link } from './flow.js';
import { Output } from './output.js';
import type { Plan, Step } from './plan.js';
import { withinRun, type Run } from './run.js';
import type { Stage } from './stage.js';
import { stretchOf } from './stretch.js';

interface Stream {
  events: Observable<WeirEvent>;
  /** The ids of the stages that the events come from. */
  stages: string[];
}

/** Adds a plan's stages to `run`, and gives the Observable that `run.execute` takes. */
export function wirePlan(plan: Plan, run: Run): Observable<never> {
  const streams = new Map<string, Stream>();
  const starts: (() => Subscription)[] = [];
  const ends: Observable<WeirEvent>[] = [];

  for (const { name, source, from, only, operators, sinks } of plan.streams) {
    const ownStages: Stage[] = [];
    const attach = (input: Stream, { definition, options, id }: Step): Stream => {
      const stage = run.addStage(id ?? `${name}/${definition.name}`, definition.role, input.stages);
      ownStages.push(stage);
      return { events: definition.attach(options, stage, input.events), stages: [stage.id] };
    };
    const inputs = from.flatMap((input) => streams.get(input) ?? []);
    const first = source ? attach({ events: EMPTY, stages: [] }, source) : joined(inputs);
    const { events, stages } = operators.reduce(attach, only ? ofTypes(first, only) : first);

    const readers = new Output<WeirEvent>(run);
    const shared = { events: new Flow<WeirEvent>((reader) => readers.add(reader)), stages };
    starts.push(() => link(events, readers, { run }));
    streams.set(name, shared);
    run.streams.set(name, readers);
    ends.push(...sinks.map((sink) => attach(shared, sink).events));
    const isOneLine = !only && sinks.length === 1 && !plan.streams.some((other) => other.from.includes(name));
    if (source && ownStages[0] && isOneLine)
      ownStages[0].stretch = stretchOf([source, ...operators, ...sinks], ownStages, readers);
  }

  return new Observable((subscriber) =>
    withinRun(run, () => {
      subscriber.add(
        merge(...ends)
          .pipe(ignoreElements())
          .subscribe(subscriber),
      );
      // Last stream first, so that every branch has subscribed before its input starts.
      const links = starts.toReversed().map((start) => start());
      const disconnect = (): void => links.forEach((linked) => linked.unsubscribe());
      run.abandoned.addEventListener('abort', disconnect);
      return disconnect;
    }),
  );
}

function joined(inputs: readonly Stream[]): Stream {
  if (inputs.length === 1 && inputs[0]) return inputs[0];
  return { events: fanIn(...inputs.map(({ events }) => events)), stages: inputs.flatMap(({ stages }) => stages) };
}

/** A stream's `only` is no stage, and counts nothing. */
function ofTypes({ events, stages }: Stream, types: readonly EventType[]): Stream {
  const filtered = (receiver: Observer<WeirEvent>): Observer<WeirEvent> => ({
    next: (event) => (types.includes(event.type) ? receiver.next(event) : undefined),
    error: (cause) => receiver.error(cause),
    complete: () => receiver.complete(),
  });
  return { events: new Flow((receiver, scope) => link(events, filtered(receiver), scope)), stages };
}
