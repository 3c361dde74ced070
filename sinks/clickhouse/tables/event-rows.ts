import { causeOf, RejectedError } from '../../../base/errors.js';
import type { Connection } from '../../../store/connection/connection.js';
import { Numbers, Texts, type Column } from '../../../store/connection/native/columns.js';
import { insertColumns } from '../../../store/connection/native/insert.js';

interface Sender {
  address?: string | undefined;
  port?: number | undefined;
}

/** What a kept sender takes besides its address. */
const SENDER_BYTES = 9;

/** Events of a kind that comes by the million, kept as the columns of its table. */
export abstract class EventRows<Event extends Sender & { type: string }> {
  count = 0;
  protected abstract readonly table: string;
  protected abstract readonly columns: Record<string, Column>;
  private readonly senders: { address: Texts; port: Numbers } | undefined;

  constructor(keepAddresses: boolean) {
    this.senders = keepAddresses ? { address: new Texts(), port: new Numbers('UInt16') } : undefined;
  }

  /** Whether the event has no field besides those of its kind, so that `events` would give it back. */
  abstract isPlain(event: Event): boolean;
  protected abstract sizeOf(event: Event): number;
  protected abstract set(row: number, event: Event): void;
  protected abstract get(row: number): Event;

  /** Gives the bytes that the row takes. Throws for a field of the wrong type or size, and then adds nothing. */
  add(event: Event): number {
    try {
      this.set(this.count, event);
      this.senders?.address.set(this.count, event.address ?? '');
      this.senders?.port.set(this.count, event.port ?? 0);
    } catch (error) {
      throw new RejectedError(`a ${event.type} can't be stored: ${causeOf(error)}`);
    }
    this.count++;
    return this.sizeOf(event) + (this.senders ? SENDER_BYTES + (event.address?.length ?? 0) : 0);
  }

  /** What was added, with its sender only if that is kept. */
  events(): Event[] {
    return Array.from({ length: this.count }, (_, row) => {
      const [address, port] = [this.senders?.address.get(row), this.senders?.port.get(row)];
      return Object.assign(this.get(row), address && { address }, (address || port) && { port });
    });
  }

  insert(connection: Connection, more: Record<string, Column> = {}): Promise<void> {
    return insertColumns(connection, this.table, { ...this.columns, ...this.senders, ...more }, this.count);
  }
}

/** Counting is much quicker than to look each name up. A missing field could hide an added one, but `add` refuses that. */
export function countBesidesSender(event: Sender): number {
  let count = 0;
  for (const name in event) if (name !== 'address' && name !== 'port') count++;
  return count;
}
