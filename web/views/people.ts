import { html } from 'hono/html';
import type { FriendshipChange } from '../../store/graph/changes.js';
import type { Profile } from '../../store/graph/friends.js';
import { userLink } from './chains.js';
import { highlight, minuteOf, type Markup } from './text.js';

/** A name that leads to what Weir knows of that user. */
export function person(site: string, name: string, profile?: Profile): Markup {
  return html`<a href="${userLink(site, name)}">${labelOf(name, profile)}</a>`;
}

/** A name that leads to the user's profile on the site itself, where its address is known. */
export function profileLink(site: string, name: string, profile: Profile | undefined): Markup {
  // Events can come from anywhere, and with them an address that runs a script.
  if (!profile || !/^https?:\/\//i.test(profile.url)) return person(site, name, profile);
  return html`<a href="${profile.url}" rel="external noreferrer">${labelOf(name, profile)}</a>`;
}

/** Where names are numbers, a field called `name` tells who is meant. */
export function labelOf(name: string, profile: Profile | undefined): Markup {
  const shown = profile?.fields.name;
  return shown && shown !== name ? html`${highlight(shown)} (${highlight(name)})` : highlight(name);
}

export function changesCard(heading: string, site: string, changes: readonly FriendshipChange[]): Markup | false {
  const rows = changes.map(
    ({ user, friend, change, time }) =>
      html`<tr>
        <td>${minuteOf(time)}</td>
        <td>${person(site, user)} ${change} ${person(site, friend)}</td>
      </tr>`,
  );
  return (
    rows.length > 0 &&
    html`<section class="card scroll changes">
      <h2>${heading}</h2>
      <table>
        <thead>
          <tr>
            <th>Seen at</th>
            <th>Change</th>
          </tr>
        </thead>
        <tbody>
          ${rows}
        </tbody>
      </table>
    </section>`
  );
}
