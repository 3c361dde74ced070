import type { WeirEvent } from '../../events/index.js';
import { PacketIds } from '../../events/packet-ids.js';

/** Gives the function that each event of a crawl or capture passes on its way out. It sets the origin and the final `id`. */
export function fromOrigin(name: string, kind: 'crawl' | 'capture'): <Event extends WeirEvent>(event: Event) => Event {
  const [ofSightings, ofMessages] = [new PacketIds(), new PacketIds()];
  return (event) => {
    if (event.type === 'sighting') event.id = ofSightings.idOf(event);
    else if (event.type === 'message') event.id = ofMessages.idOf(event);
    else if (event.type !== 'traffic') return event;
    event.origin = name;
    if (kind === 'capture') event.origin_kind = kind;
    return event;
  };
}
