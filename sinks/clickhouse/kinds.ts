import { UsageError } from '../../base/errors.js';
import type { EventDefinition } from '../../engine/event.js';
import type { Stage } from '../../engine/stage.js';
import { definitionOf, eventDefinitions, type EventKind, type WeirEvent } from '../../events/index.js';
import { openOwnTable, type TableWriter } from './own-table.js';
import type { Connection } from '../../store/connection/connection.js';
import type { Destination } from './tables/destination.js';
import { WRITERS } from './tables/index.js';

/** Added fields that one sink warns about. */
const MAX_WARNINGS = 100;

/** The kinds that have a table. A type with variants is stored only as those. */
export function storedKinds(): EventKind[] {
  return eventDefinitions()
    .filter((definition) => definition.table ?? WRITERS.has(definition.type))
    .flatMap(({ type, variants }) => (variants ? Object.keys(variants) : type)) as EventKind[];
}

/** Writes each event to the tables that its definition names. */
export class KindWriter {
  private readonly tables = new Map<EventDefinition, TableWriter>();
  private readonly warned = new Set<string>();

  constructor(
    private readonly connection: Connection,
    private readonly keepAddresses: boolean,
    private readonly stage: Stage,
  ) {}

  /** Before any source starts, so that a plug-in can query its table from its first event on. */
  async prepareTables(): Promise<void> {
    for (const definition of eventDefinitions()) {
      if (!definition.table) continue;
      this.tables.set(definition, await openOwnTable(this.connection, definition.table, this.keepAddresses));
    }
  }

  async write(to: Destination, events: readonly WeirEvent[]): Promise<void> {
    const groups = new Map<unknown, WeirEvent[]>();
    for (const event of events) {
      const definition = definitionOf(event.type);
      const writer = definition && writerOf(definition);
      if (!definition || !writer) throw this.noTable(event);
      if (event.type !== 'sighting' && event.type !== 'torrent') this.warnOfAddedFields(event, definition);
      const group = groups.get(writer);
      if (group) group.push(event);
      else groups.set(writer, [event]);
    }
    for (const definition of eventDefinitions()) {
      const group = groups.get(writerOf(definition));
      groups.delete(writerOf(definition));
      if (group) await this.writeGroup(to, definition, group);
    }
  }

  private async writeGroup(to: Destination, definition: EventDefinition, events: readonly WeirEvent[]): Promise<void> {
    if (!definition.table) return WRITERS.get(definition.type)?.(to, events);
    if (!this.tables.has(definition)) await this.prepareTables();
    await this.tables.get(definition)?.(events);
  }

  private warnOfAddedFields(event: WeirEvent, { type, schema, derived }: EventDefinition): void {
    const { shape } = schema;
    for (const field in event) {
      if (field in shape || derived?.includes(field) || this.warned.size >= MAX_WARNINGS) continue;
      if (this.warned.has(`${type}.${field}`)) continue;
      this.warned.add(`${type}.${field}`);
      this.stage.warn(`the field "${field}" of ${type} events is not stored; to keep it, add a sink with "table"`);
    }
  }

  private noTable({ type }: WeirEvent): UsageError {
    return new UsageError(`${this.stage.id} has no table for ${type} events; give it "table", "key" and "columns"`);
  }
}

const writerOf = (definition: EventDefinition): unknown => definition.table ?? WRITERS.get(definition.type);
