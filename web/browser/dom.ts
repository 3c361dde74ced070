/** An element that the page's markup is known to have. */
export function find<Found extends Element = HTMLElement>(selector: string, within: ParentNode = document): Found {
  const found = within.querySelector<Found>(selector);
  if (!found) throw new Error(`the page has no ${selector}`);
  return found;
}

/** A new element. Its text children stay text. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** The text of a page, or false if the server doesn't give it. */
export function fetchText(url: string, signal: AbortSignal): Promise<string | false> {
  return fetch(url, { signal })
    .then(async (reply) => reply.ok && (await reply.text()))
    .catch(() => false as const);
}

/** No other site's page can send this content type without leave, which the server never gives. */
export function post(path: string, body: object, signal?: AbortSignal): Promise<Response> {
  const headers = { 'Content-Type': 'application/json' };
  return fetch(path, { method: 'POST', headers, body: JSON.stringify(body), signal });
}
