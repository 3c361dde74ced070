import { html } from 'hono/html';
import { isPurged } from '../../store/torrents/purged.js';
import type { WebContext } from '../context.js';
import { commandFor, fetchCommand } from './commands.js';
import { empty } from './layout.js';
import type { Markup } from './text.js';

/** Why the store has no torrent with this hash, and how to get it. */
export async function absentTorrent(c: WebContext, hash: string): Promise<Markup> {
  const { store, location, searches, removals, isOwner } = c.var;
  if (!(await isPurged(store, hash))) {
    const advice = html`No stored torrent has the hash <code>${hash}</code>. A
      <a href="${searches.feedLink({ q: hash })}">feed</a> can tell you when it arrives.`;
    return empty('Not stored', advice, fetchCommand(location, hash));
  }
  const cause = html`The hash <code>${hash}</code> was purged from this store, which keeps it out.`;
  const removal = isOwner && removals.undoable.find(({ hashes }) => hashes.includes(hash));
  if (!removal) {
    const command = commandFor(location, 'purge --undo', hash);
    return empty('Purged', cause, { [command]: "lets it be stored again. It doesn't bring back what was removed" });
  }
  return html`<section class="card empty" data-infohash="${removal.infohash}">
    <div>
      <h2>Purged</h2>
      <p>${cause}</p>
      <button class="primary" data-removal="undo">Undo</button>
    </div>
  </section>`;
}
