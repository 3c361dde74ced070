import { html } from 'hono/html';
import type { FriendshipChange } from '../../store/graph/changes.js';
import { labelOf, type Profile } from '../../store/graph/users.js';
import { userLink } from './chains.js';
import { highlight, minuteOf, type Markup } from './text.js';

/** A name that leads to what Weir knows of that user. */
export function person(profile: Profile): Markup {
  return html`<a href="${userLink(profile.site, profile.name)}">${nameOf(profile)}</a>`;
}

/** A name that leads to the user's profile on the site itself, where its address is known. */
export function profileLink(profile: Profile): Markup {
  // Events can come from anywhere, and with them an address that runs a script.
  if (!/^https?:\/\//i.test(profile.url)) return person(profile);
  return html`<a href="${profile.url}" rel="external noreferrer">${nameOf(profile)}</a>`;
}

export function nameOf(profile: Profile): Markup {
  const [shown, detail] = labelOf(profile);
  return detail === undefined ? highlight(shown) : html`${highlight(shown)} (${highlight(detail)})`;
}

/** Follows a name wherever the store has several sites. */
export const onSite = (site: string, isNeeded: boolean): Markup | false => isNeeded && html` on ${highlight(site)}`;

export function changesTable(changes: readonly FriendshipChange[], profileOf: (name: string) => Profile): Markup {
  // The handle of that time names a user whom no list has any more.
  const party = (name: string, handle: string): Markup => {
    const profile = profileOf(name);
    return person({ ...profile, fields: { ...(handle && { handle }), ...profile.fields } });
  };
  const rows = changes.map(
    ({ user, friend, change, time, user_handle, friend_handle }) =>
      html`<tr>
        <td>${minuteOf(time)}</td>
        <td>${party(user, user_handle)} ${change} ${party(friend, friend_handle)}</td>
      </tr>`,
  );
  return html`<table>
    <thead>
      <tr>
        <th>Seen at</th>
        <th>Change</th>
      </tr>
    </thead>
    <tbody>
      ${rows}
    </tbody>
  </table>`;
}
