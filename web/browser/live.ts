// Keeps the view of a run up to date. The server holds each request for a second, or until the run ends, so no timer
// is needed: a browser slows those down in a hidden tab, which would then miss the end.

import { fetchText, find } from './dom.js';

const PATIENCE_MS = 4000;
const RETRY_MS = 1000;

/** Changes only what differs, which keeps the reader's scrolling and selection. */
function patch(old: ChildNode, fresh: Node): void {
  if (old.isEqualNode(fresh)) return;
  const isAlike = old.cloneNode().isEqualNode(fresh.cloneNode()) && old.childNodes.length === fresh.childNodes.length;
  if (isAlike) [...fresh.childNodes].forEach((child, index) => patch(old.childNodes.item(index), child));
  else old.replaceWith(fresh);
}

// Looked up each time, since patching may replace any element.
const live = (selector = ''): HTMLElement => find(`[data-live] ${selector}`);

for (;;) {
  const text = await fetchText(live().dataset.live ?? '', AbortSignal.timeout(PATIENCE_MS));
  if (text) patch(live(), Object.assign(live().cloneNode(), { innerHTML: text }));
  const hasEnded = 'ended' in live('h1').dataset;
  // A server that ends with its run is no news.
  find('#lost').hidden = Boolean(text) || hasEnded;
  const state = live().querySelector('.lead .state');
  if (!text && !hasEnded && state) Object.assign(state, { textContent: 'Not responding', className: 'state bad' });
  document.title = `${live('h1').textContent} · Weir`;
  if (!text || hasEnded) await new Promise((resume) => setTimeout(resume, RETRY_MS));
}
