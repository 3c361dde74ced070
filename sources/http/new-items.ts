import { createHash } from 'node:crypto';
import { pathOf, valueAt } from '../../engine/fields.js';
import type { Given } from '../../services/given.js';
import type { Item, Listing } from './items.js';

/** Items that have left the reply are remembered too, up to this many, since lists that rank let them come back. */
const MOST_REMEMBERED_BEYOND = 100_000;
/** A feed's entry is remembered by its id, by what it says, and perhaps as one whose id others have. */
const KEYS_OF_AN_ENTRY = 3;

export interface NewItem {
  item: Item;
  key: string;
  /** To commit once it is stored. */
  keys: string[];
}

/** The items that were not given before. Throws if `key` names a field that none has. */
export function newItems(
  { items, isFeed }: Listing,
  key: readonly string[] | undefined,
  given: Given<unknown>,
): NewItem[] {
  return isFeed && !key ? newEntries(items, given) : newByKey(items, key ?? [], given);
}

/** After a poll that listed `count` items. */
export function keepRecent(
  given: Given<unknown>,
  count: number,
  { isFeed }: Listing,
  key: readonly string[] | undefined,
): void {
  given.keepLast((count + MOST_REMEMBERED_BEYOND) * (isFeed && !key ? KEYS_OF_AN_ENTRY : 1));
}

function newByKey(items: readonly Item[], fields: readonly string[], given: Given<unknown>): NewItem[] {
  const paths = fields.map(pathOf);
  const absent = paths.find((path) => items.length > 0 && !items.some((item) => valueAt(item, path) !== undefined));
  if (absent)
    throw new Error(`key: no item has "${absent.name}"; the first has ${Object.keys(items[0] ?? {}).join(', ')}`);
  return items.flatMap((item) => {
    const key = keyOf(
      item,
      paths.map((path) => valueAt(item, path) ?? null),
    );
    return given.meet(key) ? { item, key, keys: [key] } : [];
  });
}

/** An item without the key's fields is known by all of its content. */
function keyOf(item: Item, values: readonly unknown[]): string {
  if (values.every((value) => value === null)) return createHash('sha1').update(JSON.stringify(item)).digest('hex');
  if (values.length > 1) return JSON.stringify(values);
  return typeof values[0] === 'string' ? values[0] : JSON.stringify(values[0]);
}

/** An entry is known by its id, so an edit is not news. Once two have shared an id, their link, title and time count too. */
function newEntries(entries: readonly Item[], given: Given<unknown>): NewItem[] {
  const keyed = entries.map((item) => ({
    item,
    id: String(item.id),
    whole: JSON.stringify([item.id, item.link, item.title, item.time]),
  }));
  const firstWith = new Map(keyed.toReversed().map(({ id, whole }) => [id, whole]));
  const shared = new Set(keyed.flatMap(({ id, whole }) => (firstWith.get(id) === whole ? [] : id)));
  return keyed.flatMap(({ item, id, whole }) => {
    const sharing = JSON.stringify([id]);
    const isShared = shared.has(id) || given.has(sharing);
    if (isShared) given.meet(sharing);
    const [isNewId, isNewWhole] = [given.meet(id), given.meet(whole)];
    if (!isShared) return isNewId ? { item, key: id, keys: [id, whole] } : [];
    // A table or a topic that is keyed by the id must keep them apart too.
    const key = `${id}#${createHash('sha1').update(whole).digest('hex').slice(0, 12)}`;
    return isNewWhole ? { item: { ...item, id: key }, key, keys: [id, whole, sharing] } : [];
  });
}
