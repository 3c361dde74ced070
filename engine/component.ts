import { EMPTY, type Observable, type OperatorFunction } from 'rxjs';
import { z } from 'zod';
import { UsageError } from '../base/errors.js';
import type { EventKind, EventOfKind, EventType, WeirEvent } from './event.js';
import { joinRun } from './flow.js';
import type { Incoming, KnownFields } from './known-fields.js';
import { MissingFields } from './missing-fields.js';
import { guardOperator } from './operator.js';
import type { OptionProblem } from './option-problem.js';
import type { Change, Decode, Encode, Pure } from './pure.js';
import type { Run } from './run.js';
import { batchOptions, sinkOperator, type BatchOptions, type Writer } from './sink.js';
import { sourceObservable, type Outlet } from './source.js';
import type { Role, Stage } from './stage.js';

/** Tells this copy of Weir from one that a plug-in brought along. */
export const THIS_ENGINE = import.meta.url;

export type { OptionProblem };

type Parsed<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;
type Given<Shape extends z.ZodRawShape> = z.input<z.ZodObject<Shape>>;
/** Options may be left out when none is required. */
type OptionsArgument<Options> = Partial<Options> extends Options ? [options?: Options] : [options: Options];

/** A function is asked when a pipeline is read, so that its answer can include the kinds that plug-ins define. */
type Kinds<Kind> = readonly Kind[] | (() => readonly Kind[]);

interface Spec<Shape extends z.ZodRawShape> {
  /** As pipelines write it: lower case with hyphens. */
  name: string;
  summary: string;
  /** For the reference: what it may lose, repeat or hold back, in a sentence or two. */
  delivery?: string;
  /** A zod schema for each option, with a description and usually a default. */
  options: Shape;
  /** Options as they would stand in a pipeline. */
  example: Given<Shape>;
  /** Checks the options against each other and against the kinds of event that arrive. It touches no network. */
  check?(options: Parsed<Shape>, incoming: Incoming): OptionProblem[];
  /** The fields that an operator or sink names. A run warns of one that none of its rows has had. */
  reads?(options: Parsed<Shape>): readonly string[];
}

/** Tells a pipeline's check which fields the events have from here on. */
interface GivesFields<Options> {
  /** A zod schema for each field that it adds to the events or rows that it gives. */
  adds?: z.ZodRawShape | { of(options: Options): z.ZodRawShape }['of'];
  /** In place of `adds`, for one that also takes fields away. `fields` are those that the `type` arrives with. */
  fieldsWith?(options: Options, fields: KnownFields, incoming: Incoming, type: EventType): KnownFields;
}

export interface SourceSpec<Shape extends z.ZodRawShape, Gives extends EventKind>
  extends Spec<Shape>, GivesFields<Parsed<Shape>> {
  gives: Kinds<Gives>;
  /** Narrows `gives`, where options decide it. */
  givesWith?(options: Parsed<Shape>): readonly Gives[];
  /** What it can write to the file that `--record` names. */
  records?: 'packets' | 'pages';
  pure?: Pure<Parsed<Shape>, Decode>;
  /** Resolves when the input has ended or `outlet.signal` has aborted. If it throws, it is called again. */
  run(options: Parsed<Shape>, outlet: Outlet<EventOfKind<Gives>>, stage: Stage): Promise<void>;
}

export interface OperatorSpec<Shape extends z.ZodRawShape, Takes extends EventKind, Gives extends EventKind>
  extends Spec<Shape>, GivesFields<Parsed<Shape>> {
  takes: Kinds<Takes>;
  gives: Kinds<Gives>;
  /** Narrows `gives`, where the options or the input decide it. */
  givesWith?(options: Parsed<Shape>, incoming: Incoming): readonly EventKind[];
  pure?: Pure<Parsed<Shape>, Change>;
  create(options: Parsed<Shape>, stage: Stage): NoInfer<OperatorFunction<EventOfKind<Takes>, EventOfKind<Gives>>>;
}

/** An operator that only lets events pass, sooner or later, or drops them. It takes every kind. */
export interface GateSpec<Shape extends z.ZodRawShape> extends Spec<Shape>, GivesFields<Parsed<Shape>> {
  /** For one that judges each event by itself: whether it passes. A stream with `otherwise` asks its siblings this. */
  condition?(options: Parsed<Shape>): (event: WeirEvent) => boolean;
  /** For one that reads the store: options with which it takes a test's mock for the store's rows, or nothing. */
  mockedBy?(options: Parsed<Shape>, answers: readonly WeirEvent[]): Parsed<Shape> | undefined;
  pure?: Pure<Parsed<Shape>, Change>;
  create(options: Parsed<Shape>, stage: Stage): OperatorFunction<WeirEvent, WeirEvent>;
}

export interface SinkSpec<Shape extends z.ZodRawShape, Takes extends EventKind> extends Spec<Shape> {
  takes: Kinds<Takes>;
  /** Narrows `takes`, where options decide it. */
  takesWith?(options: Parsed<Shape>): readonly EventKind[];
  /** Whether `write` must get one event at a time, so that each is committed as soon as it is written. */
  writesSingly?(options: Parsed<Shape>): boolean;
  pure?: Pure<Parsed<Shape>, Encode>;
  open(options: Parsed<Shape>, stage: Stage): Writer<EventOfKind<Takes>> | Promise<Writer<EventOfKind<Takes>>>;
}

/** A component with its types erased: what validation, listing and wiring work from. */
export interface Definition extends GivesFields<object> {
  /** The copy of Weir that defined it. Tickets live in module state, so a second copy can't take part in a run. */
  engine: string;
  role: Role;
  name: string;
  summary: string;
  delivery?: string;
  schema: z.ZodObject;
  example: object;
  /** Undefined means any kind. */
  takes?: readonly EventKind[] | undefined;
  /** Undefined means what it was given. */
  gives?: readonly EventKind[] | undefined;
  records?: 'packets' | 'pages';
  takesWith?(options: object): readonly EventKind[];
  givesWith?(options: object, incoming: Incoming): readonly EventKind[];
  check?(options: object, incoming: Incoming): OptionProblem[];
  reads?(options: object): readonly string[];
  condition?(options: object): (event: WeirEvent) => boolean;
  mockedBy?(options: object, answers: readonly WeirEvent[]): object | undefined;
  pure?: Pure<object, unknown>;
  /** The component at work, from options that `schema` has parsed. A source ignores its input. */
  attach(options: object, stage: Stage<Run>, input: Observable<WeirEvent>): Observable<WeirEvent>;
}

export interface Component {
  readonly definition: Definition;
}

export type Source<Options, Out> = Component & ((...options: OptionsArgument<Options>) => Observable<Out>);
/** A source whose type says that with options like `When` it gives only `Out`, as its `givesWith` tells a pipeline. */
export type Narrowed<Whole extends (...options: never) => unknown, When, Out> = Source<
  NonNullable<Parameters<Whole>[0]> & When,
  Out
> &
  Whole;
export type Operator<Options, In, Out> = Component &
  ((...options: OptionsArgument<Options>) => OperatorFunction<In, Out>);
export type Gate<Options> = Component &
  ((...options: OptionsArgument<Options>) => <Event extends WeirEvent>(input: Observable<Event>) => Observable<Event>);
export type Sink<Options, In> = Operator<Options & z.input<z.ZodObject<typeof batchOptions>>, In, never>;
/** A sink whose type says that it takes any event with options like `When`, and otherwise only `In`. */
export type Narrowing<Whole extends (...options: never) => unknown, When, In> = Sink<
  NonNullable<Parameters<Whole>[0]> & When,
  WeirEvent
> &
  Sink<NonNullable<Parameters<Whole>[0]>, In>;

export function defineSource<Shape extends z.ZodRawShape, const Gives extends EventKind>(
  spec: SourceSpec<Shape, Gives>,
): Source<Given<Shape>, EventOfKind<Gives>> {
  const definition = define('source', spec, spec.options, (options, stage) =>
    sourceObservable<EventOfKind<Gives>>(stage, (outlet) => spec.run(options as Parsed<Shape>, outlet, stage)),
  );
  const source = (options?: object): Observable<WeirEvent> => operatorOf(definition, options)(EMPTY);
  const component: Component = Object.assign(source, { definition });
  return component as Source<Given<Shape>, EventOfKind<Gives>>;
}

export function defineOperator<
  Shape extends z.ZodRawShape,
  const Takes extends EventKind,
  const Gives extends EventKind,
>(spec: OperatorSpec<Shape, Takes, Gives>): Operator<Given<Shape>, EventOfKind<Takes>, EventOfKind<Gives>>;
export function defineOperator<Shape extends z.ZodRawShape>(spec: GateSpec<Shape>): Gate<Given<Shape>>;
export function defineOperator(spec: GateSpec<z.ZodRawShape>): Component {
  return componentOf(
    define('operator', spec, spec.options, (options, stage, input) =>
      input.pipe(guardOperator(stage, spec.create(options as Parsed<z.ZodRawShape>, stage))),
    ),
  );
}

export function defineSink<Shape extends z.ZodRawShape, const Takes extends EventKind>(
  spec: SinkSpec<Shape, Takes>,
): Sink<Given<Shape>, EventOfKind<Takes>> {
  // Its own options are listed first, and may give a shared one another default.
  const all = { ...spec.options, ...batchOptions, ...spec.options };
  const definition = define('sink', spec, all, (options, stage, input) => {
    const open = (): Writer<WeirEvent> | Promise<Writer<WeirEvent>> => spec.open(options as Parsed<Shape>, stage);
    const batching = spec.writesSingly?.(options as Parsed<Shape>) ? { ...options, batch_rows: 1 } : options;
    return input.pipe(sinkOperator(stage, batching as BatchOptions, open));
  });
  return componentOf(definition) as Sink<Given<Shape>, EventOfKind<Takes>>;
}

function define(
  role: Role,
  spec: Omit<Definition, 'engine' | 'role' | 'schema' | 'attach' | 'takes' | 'gives'> & {
    takes?: Kinds<EventKind>;
    gives?: Kinds<EventKind>;
  },
  options: z.ZodRawShape,
  attach: Definition['attach'],
): Definition {
  const list = (kinds?: Kinds<EventKind>): Definition['takes'] => (typeof kinds === 'function' ? kinds() : kinds);
  return {
    ...spec,
    engine: THIS_ENGINE,
    role,
    schema: z.strictObject(options),
    attach(parsed, stage, input) {
      if (spec.reads) stage.missingFields = new MissingFields(spec.reads(parsed), (message) => stage.warn(message));
      return attach(parsed, stage, input);
    },
    get takes() {
      return list(spec.takes);
    },
    get gives() {
      return list(spec.gives);
    },
  };
}

function componentOf(definition: Definition): Component {
  return Object.assign((options?: object) => operatorOf(definition, options), { definition });
}

function operatorOf(definition: Definition, options: object = {}): OperatorFunction<WeirEvent, WeirEvent> {
  const { name, role, schema } = definition;
  const parsed = schema.safeParse(options);
  const problems = parsed.success ? (definition.check?.(parsed.data, []) ?? []) : parsed.error.issues;
  if (!parsed.success || problems.length > 0) {
    throw new UsageError(problems.map(({ path, message }) => `${[name, ...path].join('.')}: ${message}`).join('\n'));
  }
  return (input) => joinRun(({ run }) => definition.attach(parsed.data, run.addStage(name, role), input));
}
