import type { BatchBuffer } from '../../engine/batches.js';
import type { WeirEvent } from '../../events/index.js';
import type { EventRows } from './tables/event-rows.js';
import { MessageRows } from './tables/messages.js';
import { SightingRows } from './tables/sightings.js';

/** A batch's sightings and messages, as the columns of their tables. */
export class ColumnPack implements BatchBuffer<WeirEvent> {
  readonly sightings: SightingRows;
  readonly messages: MessageRows;

  constructor(keepAddresses: boolean) {
    this.sightings = new SightingRows(keepAddresses);
    this.messages = new MessageRows(keepAddresses);
  }

  add(event: WeirEvent): number {
    if (event.type === 'sighting') return addTo(this.sightings, event);
    return event.type === 'message' ? addTo(this.messages, event) : 0;
  }

  /** Growing new columns for each batch would set off a full garbage collection each time. */
  emptied(): this {
    this.sightings.count = this.messages.count = 0;
    return this;
  }

  toEvents(): WeirEvent[] {
    return [...this.sightings.events(), ...this.messages.events()];
  }
}

function addTo<Event extends WeirEvent & { type: 'sighting' | 'message' }>(
  rows: EventRows<Event>,
  event: Event,
): number {
  if (!rows.isPlain(event)) return 0;
  try {
    return rows.add(event);
  } catch {
    // Left as it is, it will be refused when it is written, and reach the dead letters with the reason.
    return 0;
  }
}
