// The Remove and Undo buttons. Each stands inside an element whose `data-infohash` names its torrent.

import { element, post } from './dom.js';

const ACTIONS = {
  remove: { path: '/removals', during: 'Removing…', after: 'Removed, and kept out of this store.' },
  undo: { path: '/removals/undo', during: 'Putting it back…', after: 'Put back.' },
};
const STILL_ERASING = 202;

document.addEventListener('click', ({ target }) => {
  const button = (target as Element).closest<HTMLElement>('[data-removal]');
  const holder = button?.closest<HTMLElement>('[data-infohash]');
  if (button && holder && holder.ariaBusy !== 'true') void act(holder, button.dataset.removal as keyof typeof ACTIONS);
});

async function act(holder: HTMLElement, name: keyof typeof ACTIONS): Promise<void> {
  const { path, during, after } = ACTIONS[name];
  const note = holder.querySelector('.outcome') ?? element('p', { className: 'outcome', role: 'status' });
  (holder.querySelector(':scope > div') ?? holder).append(note);
  note.classList.remove('bad');
  [holder.ariaBusy, note.textContent] = ['true', during];
  const { error, isErasing } = await outcomeOf(post(path, { infohash: holder.dataset.infohash }));
  holder.ariaBusy = 'false';
  note.textContent = error ?? (isErasing ? `${after} Its rows are still being erased.` : after);
  if (error !== undefined) return note.classList.add('bad');
  // A list keeps the row, so that nothing moves under the pointer.
  if (!holder.matches('.torrents > li')) return location.reload();
  const hadFocus = holder.contains(document.activeElement);
  holder.classList.toggle('removed', name === 'remove');
  if (hadFocus) holder.querySelector<HTMLElement>(`[data-removal]:not([data-removal=${name}])`)?.focus();
  moveNextPage();
}

async function outcomeOf(sent: Promise<Response>): Promise<{ error?: string; isErasing?: boolean }> {
  try {
    const reply = await sent;
    return reply.ok ? { isErasing: reply.status === STILL_ERASING } : ((await reply.json()) as { error: string });
  } catch {
    return { error: 'The server gave no answer. Reload the page to see whether it was done.' };
  }
}

/** The rows after a removed one move up, and the next page would skip one of them. */
function moveNextPage(): void {
  const next = document.querySelector<HTMLAnchorElement>('a[rel=next]');
  if (!next) return;
  const url = new URL(next.href);
  const start = Number((next.dataset.start ??= url.searchParams.get('offset') ?? ''));
  url.searchParams.set('offset', String(start - document.querySelectorAll('.removed').length));
  next.href = url.href;
}
