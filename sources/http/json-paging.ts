// How APIs say in their JSON that there is a further page.

import { isObject } from '../../base/json.js';

/** Such as `next`, `links.next`, `next_page_url`, `_links.next.href` and `@odata.nextLink`. */
const NAMES_A_LINK = /(^|\.)next_?(page)?[_.]?(url|uri|link|href)?$/i;
const NAMES_MORE = /(^|\.)(next_?(page)?_?(cursor|token|offset|id)?|cursor|after|has_?(more|next)\w*)$/i;
const NAMES_PAGE_COUNT = /(^|\.)((total|num|nb)_?pages|page_?count|last_?page)$/i;
const LINK = /^(https?:\/\/|[/?])/i;
const DEPTH = 3;

/** The link to the next page or, failing that, the name of a member which shows that there is one. */
export function pagingOf(json: unknown): { link?: string | undefined; sign?: string | undefined } {
  const members = membersOf(json, '$', DEPTH);
  const link = members.find(
    ([path, value]) => NAMES_A_LINK.test(path) && typeof value === 'string' && LINK.test(value),
  );
  if (link) return { link: link[1] as string };
  // An API that links its pages has null there on the last one, whatever else it says.
  if (members.some(([path, value]) => NAMES_A_LINK.test(path) && value === null)) return {};
  const tells = ([path, value]: [string, unknown]): boolean =>
    NAMES_MORE.test(path) ? Boolean(value) : NAMES_PAGE_COUNT.test(path) && Number(value) > 1;
  return { sign: members.find(tells)?.[0] };
}

/** Lists are left out: the members of their items are about those. */
function membersOf(json: unknown, path: string, depth: number): [string, unknown][] {
  if (!isObject(json)) return Array.isArray(json) ? [] : [[path, json]];
  if (depth === 0) return [];
  return Object.entries(json).flatMap(([name, value]) => membersOf(value, `${path}.${name}`, depth - 1));
}
