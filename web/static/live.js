// Keeps the view of a run up to date. The server holds each request for a second, or until the run ends, so no timer
// is needed: a browser slows those down in a hidden tab, which would then miss the end.

const PATIENCE_MS = 4000;
const RETRY_MS = 1000;

/** Changes only what differs, which keeps the reader's scrolling and selection. */
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  const isAlike = old.cloneNode().isEqualNode(fresh.cloneNode()) && old.childNodes.length === fresh.childNodes.length;
  if (isAlike) [...fresh.childNodes].forEach((child, index) => patch(old.childNodes[index], child));
  else old.replaceWith(fresh);
}

// Looked up each time, since patching may replace any element.
const find = (selector = '') => document.querySelector(`[data-live] ${selector}`);

for (;;) {
  const text = await fetch(find().dataset.live, { signal: AbortSignal.timeout(PATIENCE_MS) })
    .then((reply) => reply.ok && reply.text())
    .catch(() => false);
  if (text) patch(find(), Object.assign(find().cloneNode(), { innerHTML: text }));
  const hasEnded = 'ended' in find('h1').dataset;
  // A server that ends with its run is no news.
  document.querySelector('#lost').hidden = Boolean(text) || hasEnded;
  const state = find('.lead .state');
  if (!text && !hasEnded && state) Object.assign(state, { textContent: 'Not responding', className: 'state bad' });
  document.title = `${find('h1').textContent} · Weir`;
  if (!text || hasEnded) await new Promise((resume) => setTimeout(resume, RETRY_MS));
}
