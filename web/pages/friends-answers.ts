import { html } from 'hono/html';
import { selectRows, type Connection } from '../../store/connection/connection.js';
import { chainsBetween, mutualFriends } from '../../store/graph/between.js';
import { shortestChains, type ShortestChains } from '../../store/graph/chains.js';
import { latestChanges } from '../../store/graph/changes.js';
import { doubtAbout, profilesOf, type FoundUser, type Profile } from '../../store/graph/friends.js';
import { chainDrawing } from '../views/chains.js';
import { facts } from '../views/layout.js';
import { changesCard, labelOf, person, profileLink } from '../views/people.js';
import { counted, highlight, link, number, type Markup } from '../views/text.js';

const CHAINS_DRAWN = 12;
const CHANGES_SHOWN = 50;
const MUTUAL_FRIENDS_SHOWN = 200;
const STATUSES: Record<FoundUser['status'], string> = {
  fetched: 'Read',
  queued: 'Not read yet',
  missing: 'Missing',
  forbidden: 'Closed to crawlers',
  failed: 'Could not be read',
};

/** How a user is reached from the root, what their profile says, and how their friendships have changed. */
export async function userCards(store: Connection, user: FoundUser): Promise<Markup> {
  const { site, name, level, path, status } = user;
  const found = await shortestChains(store, user, CHAINS_DRAWN);
  const profiles = await profilesOf(store, site, path);
  const fields = Object.entries(profiles.get(name)?.fields ?? {});
  return html`<section class="card">
      <h2>
        ${labelOf(name, profiles.get(name))}
        ${level === 0 ? 'is the root' : `is ${counted(level, 'step')} from the root`}
      </h2>
      ${chainList(site, path, profiles, await doubtAbout(store, site, level, true))}
      ${facts({ Level: number(level), 'Shortest chains': number(found.count), Profile: STATUSES[status], Site: highlight(site) })}
    </section>
    ${
      fields.length > 0 &&
      html`<section class="card">
        <h2>Fields</h2>
        ${facts(Object.fromEntries(fields.map(([field, value]) => [field, highlight(value)])))}
      </section>`
    }
    ${level > 0 && chainsCard(site, found, 'the root')}
    ${changesCard('Changes', site, await latestChanges(store, { site, name, limit: CHANGES_SHOWN }))}`;
}

/** How one user is reached from another, and the friends that they share. */
export async function pairCards(store: Connection, from: FoundUser, to: FoundUser, bothWays: boolean): Promise<Markup> {
  const { site } = to;
  const found = await chainsBetween(store, { from, to, bothWays, limit: CHAINS_DRAWN });
  const [path] = found?.chains ?? [];
  if (!found || !path) {
    const otherWay = link('/friends', { user: to.name, from: from.name, site, ways: 'both' });
    return html`<section class="card empty">
        <h2>No chain leads from ${highlight(from.name)} to ${highlight(to.name)}</h2>
        <p>
          ${from.status !== 'fetched' && html`The list of ${highlight(from.name)} is not known.`}
          ${!bothWays && html`<a href="${otherWay}">Follow friendships backwards too</a>`}
        </p>
      </section>
      ${await mutualCard(store, from, to)}`;
  }
  const [profiles, steps] = [await profilesOf(store, site, path), path.length - 1];
  return html`<section class="card">
      <h2>
        ${labelOf(to.name, profiles.get(to.name))} is ${counted(steps, 'step')} from
        ${labelOf(from.name, profiles.get(from.name))}
      </h2>
      ${chainList(site, path, profiles, await doubtAbout(store, site, steps, false))}
      ${facts({ 'Shortest chains': number(found.count), Site: highlight(site) })}
    </section>
    ${steps > 0 && html`${chainsCard(site, found, highlight(from.name))}${await mutualCard(store, from, to)}`}`;
}

function chainList(site: string, path: string[], profiles: Map<string, Profile>, doubt: string | undefined): Markup {
  return html`<ol class="people chain" aria-label="Chain of friends">
      ${path.map((step) => html`<li>${profileLink(site, step, profiles.get(step))}</li>`)}
    </ol>
    ${doubt && html`<p role="note">${doubt}</p>`}`;
}

function chainsCard(site: string, { count, chains }: ShortestChains, start: Markup | string): Markup {
  return html`<section class="card">
    <h2>Shortest chains</h2>
    <p class="muted">
      ${count > chains.length ? `The first ${chains.length} of ${number(count)}, from` : 'From'} ${start}
    </p>
    ${chainDrawing(site, chains)}
  </section>`;
}

async function mutualCard(store: Connection, first: FoundUser, second: FoundUser): Promise<Markup> {
  const { sql, params } = mutualFriends(first, second);
  const shared = await selectRows<{ name: string; total: number }>(store, {
    sql: `SELECT name, count() OVER () AS total FROM (${sql}) ORDER BY level, name LIMIT ${MUTUAL_FRIENDS_SHOWN}`,
    params,
  });
  const names = shared.map(({ name }) => name);
  const profiles = await profilesOf(store, first.site, names);
  const total = shared[0]?.total ?? 0;
  const unread = [first, second].find(({ status }) => status !== 'fetched');
  return html`<section class="card mutual">
    <h2>${counted(total, 'mutual friend')}</h2>
    ${unread && html`<p class="muted">The list of ${highlight(unread.name)} is not known, so there may be more.</p>`}
    ${total > names.length && html`<p class="muted">The first ${names.length}</p>`}
    <ul class="people">
      ${names.map((name) => html`<li>${person(first.site, name, profiles.get(name))}</li>`)}
    </ul>
  </section>`;
}
