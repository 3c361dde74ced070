import { z } from 'zod';
import { UsageError } from '../base/errors.js';
import { LATEST_TIME } from '../base/time.js';
import type { OwnTable } from '../store/schema/own-tables.js';

/** Each kind's TypeScript type, by its name. The module that defines a kind adds it here with `declare module`. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export interface Events {}

/** What a pipeline's check follows through the streams: the types of event, and their variants. */
export type EventKind = keyof Events;
export type EventOfKind<Kind extends EventKind> = Events[Kind];
export type WeirEvent = Events[EventKind];
export type EventType = WeirEvent['type'];

type Fields = Record<string, unknown>;
/** The type of an event that has these `fields`. */
export type EventOf<Type, Shape extends z.ZodRawShape> = { type: Type; time: number } & z.output<z.ZodObject<Shape>>;

interface Behaviour<Event> {
  /** What the event is about. Events with one key belong together, as on one Kafka partition. */
  key(event: Event): string;
  /** Roughly the bytes that it takes in memory besides a small event's. Default: the length of its JSON. */
  size?(event: Event): number;
  /** Fields that tell where a person is. Sinks and dead letters write them only with `keep_addresses`. */
  addresses?: readonly string[];
  /** Fields that are computed when a pipeline names them, and are not part of the JSON form. */
  computed?: Record<string, (event: Event) => unknown>;
  /** Fields that an operator derives from the others, so reading the JSON form leaves them behind. */
  derived?: readonly string[];
  /** Kinds that are this type after some step, each with the advice for a component that needs that step. */
  variants?: Record<string, string>;
  /** Values for the fields that a case of `weir test` leaves out. `number` counts the case's events from 1. */
  testDefaults?(number: number, given: Fields): Fields;
  /** The table that the `clickhouse` sink keeps it in, a column for each field. */
  table?: OwnTable;
  /** For a kind whose fields are not known before it runs: where it keeps them. They alone are its JSON form. */
  freeFields?(this: void, event: Event): Fields;
}

export interface EventSpec<Type extends string, Shape extends z.ZodRawShape> extends Behaviour<
  NoInfer<EventOf<Type, Shape>>
> {
  /** Lower case with hyphens. */
  type: Type;
  /** A zod schema for each field besides `type` and `time`, which every event has. */
  fields: Shape;
}

export interface EventDefinition<
  Type extends string = string,
  Shape extends z.ZodRawShape = z.ZodRawShape,
> extends Behaviour<EventOf<Type, Shape>> {
  type: Type;
  schema: z.ZodObject<{ type: z.ZodLiteral<Type>; time: typeof time } & Shape>;
}

/** Microseconds since 1970. */
const time = z.int().min(0).max(LATEST_TIME);
/** The JSON form uses these for itself. */
const RESERVED_FIELDS = ['type', 'time', 'v'];

const definitions = new Map<string, EventDefinition>();
const made = new WeakSet<object>();
let sealed: ReadonlySet<string> = new Set();

/** Makes a kind of event known to pipelines, filters, files, Kafka, dead letters, tests and the store. */
export function defineEvent<const Type extends string, Shape extends z.ZodRawShape>(
  spec: EventSpec<Type, Shape>,
): EventDefinition<Type, Shape> {
  const { type, fields, ...behaviour } = spec;
  checkSpec(spec as EventSpec<string, z.ZodRawShape>);
  const definition = { ...behaviour, type, schema: z.object({ type: z.literal(type), time, ...fields }) };
  made.add(definition);
  register(definition as EventDefinition);
  return definition;
}

/** Plain JavaScript has no compiler to catch these. */
function checkSpec(spec: EventSpec<string, z.ZodRawShape>): void {
  const { type, fields, addresses = [], table } = spec;
  const refuse = (problem: string): never => {
    throw new UsageError(`the event "${type}" ${problem}`);
  };
  if (!/^[a-z][a-z0-9]*(-[a-z0-9]+)*$/.test(type ?? '')) refuse('needs a "type" in lower case with hyphens');
  if (sealed.has(type)) refuse("is one of Weir's own; choose another type");
  if (typeof spec.key !== 'function') refuse('needs a "key" function');
  if (!fields || !Object.values(fields).every((field) => field instanceof z.ZodType)) {
    refuse('needs "fields", with a schema such as z.string() for each');
  }
  for (const name of RESERVED_FIELDS) if (name in fields) refuse(`can't have a field "${name}" of its own`);
  if (table && !(table.name && table.columns && table.key?.length)) refuse('needs a table with name, key and columns');
  const known = ['type', 'time', ...Object.keys({ ...fields, ...spec.computed })];
  for (const name of [...addresses, ...Object.keys(table?.columns ?? {})]) {
    if (!known.includes(name)) refuse(`has no field "${name}"`);
  }
}

export function isEventDefinition(value: unknown): value is EventDefinition {
  return made.has(value as object);
}

/** A later definition replaces an earlier one, since one command may load several pipelines with their plug-ins. */
export function register(definition: EventDefinition): void {
  definitions.set(definition.type, definition);
}

/** Keeps plug-ins from replacing the kinds that are defined so far. */
export function sealDefinitions(): void {
  sealed = new Set(eventKinds());
}

/** Undefined for a type that a program emits without defining it. */
export function definitionOf(type: string): EventDefinition | undefined {
  return definitions.get(type);
}

export function eventDefinitions(): EventDefinition[] {
  return [...definitions.values()];
}

export function eventTypes(): EventType[] {
  return [...definitions.keys()] as EventType[];
}

/** As a component's `takes`, it means any event, a plug-in's too. */
export function eventKinds(): EventKind[] {
  const variants = eventDefinitions().flatMap(({ variants = {} }) => Object.keys(variants));
  return [...eventTypes(), ...(variants as EventKind[])];
}

export function typeOfKind(kind: EventKind): EventType {
  return (eventDefinitions().find(({ variants = {} }) => Object.hasOwn(variants, kind))?.type ?? kind) as EventType;
}

export function keyOf(event: WeirEvent): string {
  return definitions.get(event.type)?.key(event) ?? '';
}

const SMALL_EVENT_BYTES = 256;

/** Roughly the memory an event takes, for the bounds on batches and queues. */
export function sizeOf(event: WeirEvent): number {
  return SMALL_EVENT_BYTES + (definitions.get(event.type)?.size?.(event) ?? JSON.stringify(event).length);
}
