import { withoutAddresses } from '../../base/addresses.js';
import { stringifyReplacing } from '../../base/json.js';
import { sameLetters } from '../../engine/fields.js';
import { definitionOf, eventDefinitions, toBareJson, type WeirEvent } from '../../events/index.js';

/** A torrent may have 100,000 files, and writing them out would hold up its run. */
const [MOST_ITEMS, LONGEST_TEXT] = [100, 10_000];

/** An event as a line for `weir tap`: without addresses, also where a pipeline keeps or has copied them. */
export function shownJson(event: WeirEvent): string {
  const json = toBareJson(event);
  if (definitionOf(event.type)?.freeFields) {
    const hidden = eventDefinitions().flatMap(({ addresses = [] }) => addresses);
    for (const name in json) if (hidden.some((address) => sameLetters(address, name))) json[name] = undefined;
  }
  return stringifyReplacing(json, (value) => {
    if (typeof value === 'string')
      return withoutAddresses(value.slice(0, LONGEST_TEXT)) + (value.length > LONGEST_TEXT ? '…' : '');
    if (!Array.isArray(value) || value.length <= MOST_ITEMS) return value;
    return [...(value as unknown[]).slice(0, MOST_ITEMS), `… ${value.length - MOST_ITEMS} more`];
  });
}
