import type { Catalogue, Listing } from '../listing.js';
import { definitionOf, typeOfKind, type EventKind } from '../event.js';
import type { Incoming } from '../known-fields.js';
import type { Step } from '../plan.js';
import type { Role } from '../stage.js';
import type { Entry, Value } from './document.js';
import { matchName, unknownName } from '../../base/names.js';
import { givenFields } from './given-fields.js';
import type { Problems } from './problems.js';
import { ValueReader } from './values.js';

/** The kinds of event at a point of a stream, and their fields. Undefined after a mistake, so that one mistake gives one message. */
export type Kinds = Incoming | undefined;

const PLUGIN_ADVICE = 'If it is from a plug-in, list that under "plugins"';

/** Reads `name` or `name: options`, and checks it against the events that reach it. */
export async function readStep(
  value: Value,
  role: Role,
  incoming: Kinds,
  catalogue: Catalogue,
  problems: Problems,
): Promise<{ step?: Step; gives: Kinds }> {
  const entry = entryOf(value, role, problems);
  const listing = entry && findListing(entry, role, catalogue, problems);
  if (!entry || !listing) return { gives: undefined };
  const { definition } = await listing.load();
  const { name } = definition;
  const reader = new ValueReader(name, entry.value, problems);
  const options = reader.read(definition.schema);
  const takes = (options && definition.takesWith?.(options)) ?? definition.takes;
  const refused = incoming?.filter((kind) => takes && !takes.includes(kind) && !takes.includes(typeOfKind(kind))) ?? [];
  if (takes && refused.length > 0) problems.add(entry.at, refusal(name, takes, refused));
  if (!options) {
    // Only a drawing of the pipeline gets to see this step.
    const step = { definition, options: {} };
    const keepsFields = !definition.gives && !definition.adds && !definition.fieldsWith;
    return { step, gives: keepsFields && incoming ? givenFields(definition, {}, incoming, incoming) : undefined };
  }
  const mistakes = definition.check?.(options, incoming ?? []) ?? [];
  for (const { path, message } of mistakes) reader.report(path, message);
  const step = { definition, options, inputFiles: reader.inputFiles, secretParams: reader.secretParams };
  const kinds = definition.givesWith?.(options, incoming ?? []) ?? definition.gives ?? incoming;
  // What an operator makes of unknown events is unknown too.
  if (!kinds || (!incoming && (definition.adds ?? definition.fieldsWith) && role !== 'source'))
    return { step, gives: undefined };
  return { step, gives: givenFields(definition, options, kinds, incoming ?? []) };
}

function entryOf(value: Value, role: Role, problems: Problems): Entry | undefined {
  const { at } = value;
  if (value.kind === 'scalar' && value.text) {
    return { key: value.text, at, value: { kind: 'scalar', at, value: null, text: '' } };
  }
  const [first, second] = value.kind === 'map' ? value.entries : [];
  if (!first) problems.add(at, `expected the name of one ${role}, with or without options`);
  else if (second)
    problems.add(second.at, `"${second.key}" stands beside "${first.key}"; indent it if it is an option`);
  else return first;
  return undefined;
}

function findListing({ key, at }: Entry, role: Role, catalogue: Catalogue, problems: Problems): Listing | undefined {
  const named = catalogue.filter(({ name }) => matchName(key, [name]));
  const found = named.find((listing) => listing.role === role);
  if (found) return found;
  const names = catalogue.filter((listing) => listing.role === role).map(({ name }) => name);
  const article = (word: Role): string => (word === 'operator' ? 'an operator' : `a ${word}`);
  const [other] = named;
  const unknown = `${unknownName(role, key, names).replace(/[^?]$/, '$&.')} ${PLUGIN_ADVICE}`;
  problems.add(at, other ? `"${key}" is ${article(other.role)}, not ${article(role)}` : unknown);
  return undefined;
}

function refusal(name: string, takes: readonly EventKind[], refused: readonly EventKind[]): string {
  for (const kind of refused) {
    const advice = Object.entries(definitionOf(kind)?.variants ?? {}).find(([variant]) =>
      takes.includes(variant as EventKind),
    );
    if (advice) return `${name} ${advice[1]}`;
  }
  const list = (kinds: readonly EventKind[]): string => [...new Set(kinds.map(typeOfKind))].join(', ');
  return `${name} can't take ${list(refused)} events; it takes ${list(takes)}. A stream's "only" picks the types it keeps`;
}
