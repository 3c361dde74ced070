import type { Pack } from '../../engine/batches.js';
import { sizeOf, type WeirEvent } from '../../events/index.js';
import type { EventRows } from '../../events/tables/event-rows.js';
import { MessageRows } from '../../events/tables/messages.js';
import { SightingRows } from '../../events/tables/sightings.js';

/** An event takes about four times the memory of its row. */
const SHRINKAGE = 4;

/** A batch's sightings and messages, as the columns of their tables. */
export class ColumnPack implements Pack<WeirEvent> {
  readonly sightings: SightingRows;
  readonly messages: MessageRows;

  constructor(keepAddresses: boolean) {
    this.sightings = new SightingRows(keepAddresses);
    this.messages = new MessageRows(keepAddresses);
  }

  add(event: WeirEvent): number {
    const isAdded =
      event.type === 'sighting'
        ? addTo(this.sightings, event)
        : event.type === 'message' && addTo(this.messages, event);
    return isAdded ? Math.ceil(sizeOf(event) / SHRINKAGE) : 0;
  }

  /** Growing new columns for each batch would set off a full garbage collection each time. */
  emptied(): this {
    this.sightings.count = this.messages.count = 0;
    return this;
  }

  unpack(): WeirEvent[] {
    return [...this.sightings.events(), ...this.messages.events()];
  }
}

function addTo<Event extends WeirEvent & { type: 'sighting' | 'message' }>(
  rows: EventRows<Event>,
  event: Event,
): boolean {
  if (!rows.isPlain(event)) return false;
  try {
    rows.add(event);
    return true;
  } catch {
    // Left as it is, it will be refused when it is written, and reach the dead letters with the reason.
    return false;
  }
}
