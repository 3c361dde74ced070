import { RejectedError } from '../../../base/errors.js';
import { stringifyJson } from '../../../base/json.js';
import type { Sighting } from '../../../events/index.js';
import type { Connection } from '../../../store/connection/connection.js';
import { Labels, microseconds, Numbers, TextMaps, Texts } from '../../../store/connection/native/columns.js';
import { countBesidesSender, EventRows } from './event-rows.js';

const REQUIRED_FIELDS = ['type', 'kind', 'infohash', 'time', 'id', 'client', 'peer'];
const OWN_FIELDS = new Set([...REQUIRED_FIELDS, 'address', 'port']);
/** What a row takes besides its hashes. */
const FIXED_BYTES = 30;

export class SightingRows extends EventRows<Sighting> {
  protected readonly table = '_sightings';
  protected readonly columns = {
    kind: new Labels<Sighting['kind']>(),
    infohash: new Texts(),
    time: microseconds(),
    id: new Numbers('UInt32'),
    client: new Labels(),
    peer: new Texts(),
  };

  isPlain(event: Sighting): boolean {
    return countBesidesSender(event) === REQUIRED_FIELDS.length;
  }

  /** Each row's kind and time. */
  *moments(): Iterable<Pick<Sighting, 'kind' | 'time'>> {
    const { kind, time } = this.columns;
    for (let row = 0; row < this.count; row++) yield { kind: kind.get(row), time: time.get(row) };
  }

  protected sizeOf({ infohash, peer }: Sighting): number {
    return FIXED_BYTES + infohash.length + peer.length;
  }

  protected set(row: number, event: Sighting): void {
    const { columns } = this;
    columns.kind.set(row, event.kind);
    columns.infohash.set(row, event.infohash);
    columns.time.set(row, event.time);
    columns.id.set(row, event.id);
    columns.client.set(row, event.client);
    columns.peer.set(row, event.peer);
  }

  protected get(row: number): Sighting {
    const { kind, infohash, time, id, client, peer } = this.columns;
    return {
      type: 'sighting',
      time: time.get(row),
      id: id.get(row),
      kind: kind.get(row),
      infohash: infohash.get(row),
      client: client.get(row),
      peer: peer.get(row),
    };
  }
}

export async function storeSightings(
  connection: Connection,
  events: readonly Sighting[],
  keepAddresses: boolean,
): Promise<void> {
  const rows = new SightingRows(keepAddresses);
  const fields = events.every((event) => rows.isPlain(event)) ? undefined : new TextMaps();
  for (const event of events) {
    rows.add(event);
    fields?.set(rows.count - 1, addedFieldsOf(event));
  }
  await rows.insert(connection, fields && { fields });
}

/** What `lookup`, `map` or a plug-in added, as text. */
function addedFieldsOf(event: Sighting): [string, string][] {
  const added: [string, string][] = [];
  for (const name in event) {
    const value = OWN_FIELDS.has(name) ? undefined : (event as Record<string, unknown>)[name];
    if (value !== undefined && value !== null) added.push([name, textOf(name, value)]);
  }
  return added;
}

function textOf(name: string, value: unknown): string {
  if (typeof value === 'string') return value;
  try {
    // A function has no JSON.
    return stringifyJson(value).toString();
  } catch {
    throw new RejectedError(`a sighting can't be stored: its field "${name}" has no JSON form`);
  }
}
