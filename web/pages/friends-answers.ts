import { html } from 'hono/html';
import { selectRows, type Connection } from '../../store/connection/connection.js';
import { chainsBetween, mutualFriends } from '../../store/graph/between.js';
import { chainsFromRoot, doubtAbout, type Answer } from '../../store/graph/roots.js';
import { profilesOf, type FoundUser, type Profile } from '../../store/graph/users.js';
import { chainDrawing } from '../views/chains.js';
import { facts } from '../views/layout.js';
import { nameOf, onSite, person, profileLink } from '../views/people.js';
import { counted, highlight, link, number, type Markup } from '../views/text.js';
import { changesCard } from './friends-changes.js';

export interface Question {
  /** What the form asks. With `from`, chains start there and not at a root. */
  typed: Record<'user' | 'from' | 'root' | 'site' | 'ways', string>;
  hasSeveralSites: boolean;
  /** Of the sites that have several. */
  roots: FoundUser[];
}

const CHAINS_DRAWN = 12;
const MUTUAL_FRIENDS_SHOWN = 200;
const STATUSES: Record<FoundUser['status'], string> = {
  fetched: 'Read',
  partial: 'Read in part',
  queued: 'Not read yet',
  missing: 'Missing',
  forbidden: 'Closed to crawlers',
  failed: 'Could not be read',
};

/** How a user is reached from a root, what their profile says, and how their friendships have changed. */
export async function userCards(
  store: Connection,
  question: Question,
  user: FoundUser,
  root?: FoundUser,
): Promise<Markup> {
  const { site, name, status } = user;
  const found = await chainsFromRoot(store, { user, root, limit: CHAINS_DRAWN });
  const profileOf = await profilesOf(store, site, [...user.path, ...(found?.chains.flat() ?? [])]);
  const isOnlyRoot = question.roots.every((one) => one.site !== site);
  const start = isOnlyRoot ? 'the root' : nameOf(root ?? profileOf((found?.chains[0] ?? user.path)[0] ?? ''));
  const where = onSite(site, question.hasSeveralSites);
  const level = (found?.chains[0]?.length ?? 1) - 1;
  const place = level > 0 ? html`${counted(level, 'step')} from ${start}` : isOnlyRoot ? 'the root' : 'a root';
  const fields = Object.entries(user.fields);
  return html`<section class="card">
      <h2>
        ${found ? html`${nameOf(user)} is ${place}` : html`No chain leads from ${start} to ${nameOf(user)}`}${where}
      </h2>
      ${found && chainList(found, profileOf)}
      ${facts({ ...(found && { Level: number(level), 'Shortest chains': number(found.count) }), Profile: STATUSES[status], Site: highlight(site) })}
    </section>
    ${
      fields.length > 0 &&
      html`<section class="card">
        <h2>Fields</h2>
        ${facts(Object.fromEntries(fields.map(([field, value]) => [field, highlight(value)])))}
      </section>`
    }
    ${found && level > 0 && chainsCard(found, profileOf, start)} ${await changesCard(store, site, name)}`;
}

/** How one user is reached from another, and the friends that they share. */
export async function pairCards(
  store: Connection,
  question: Question,
  from: FoundUser,
  to: FoundUser,
): Promise<Markup> {
  const { site } = to;
  const bothWays = question.typed.ways === 'both';
  const where = onSite(site, question.hasSeveralSites);
  const chains = await chainsBetween(store, { from, to, bothWays, limit: CHAINS_DRAWN });
  if (!chains) {
    const otherWay = link('/friends', { user: to.name, from: from.name, site, ways: 'both' });
    return html`<section class="card empty">
        <h2>No chain leads from ${nameOf(from)} to ${nameOf(to)}${where}</h2>
        <p>
          ${from.status !== 'fetched' && html`${unknownList(from)}.`}
          ${!bothWays && html`<a href="${otherWay}">Follow friendships backwards too</a>`}
        </p>
      </section>
      ${await mutualCard(store, from, to, where)}`;
  }
  const found = { ...chains, doubt: await doubtAbout(store, to, chains) };
  const profileOf = await profilesOf(store, site, found.chains.flat());
  const steps = (found.chains[0]?.length ?? 1) - 1;
  return html`<section class="card">
      <h2>${nameOf(to)} is ${counted(steps, 'step')} from ${nameOf(from)}${where}</h2>
      ${chainList(found, profileOf)} ${facts({ 'Shortest chains': number(found.count), Site: highlight(site) })}
    </section>
    ${steps > 0 && html`${chainsCard(found, profileOf, nameOf(from))}${await mutualCard(store, from, to, where)}`}`;
}

const unknownList = (user: FoundUser): Markup =>
  html`The list of ${nameOf(user)} is ${user.status === 'partial' ? 'known only in part' : 'not known'}`;

/** The first chain. */
function chainList({ chains: [path = []], doubt, isBackwards }: Answer, profileOf: (name: string) => Profile): Markup {
  const steps = path.map((name, at) => {
    const before = path[at - 1] ?? '';
    return { user: profileOf(name), listed: isBackwards?.(before, name) && profileOf(before) };
  });
  const backwards = steps.map(
    ({ user, listed }) =>
      listed && html`<p class="muted backwards">← Backwards: ${nameOf(user)} lists ${nameOf(listed)}.</p>`,
  );
  return html`<ol class="people chain" aria-label="Chain of friends">
      ${steps.map(({ user, listed }) => html`<li class="${listed && 'backwards'}">${profileLink(user)}</li>`)}
    </ol>
    ${backwards} ${doubt && html`<p role="note">${doubt}</p>`}`;
}

function chainsCard(found: Answer, profileOf: (name: string) => Profile, start: Markup | string): Markup {
  const { count, chains, isBackwards } = found;
  const hasDashes = chains.some((chain) => chain.some((name, at) => isBackwards?.(chain[at - 1] ?? '', name)));
  return html`<section class="card">
    <h2>Shortest chains</h2>
    <p class="muted">
      ${count > chains.length ? `The first ${chains.length} of ${number(count)}, from` : 'From'}
      ${start}${hasDashes && '. A dashed line is a friendship that is followed backwards.'}
    </p>
    ${chainDrawing(found, profileOf)}
  </section>`;
}

async function mutualCard(
  store: Connection,
  first: FoundUser,
  second: FoundUser,
  where: Markup | false,
): Promise<Markup> {
  const { sql, ...statement } = mutualFriends(first, second);
  const shared = await selectRows<{ name: string; total: number }>(store, {
    sql: `SELECT name, count() OVER () AS total FROM (${sql}) ORDER BY level, name LIMIT ${MUTUAL_FRIENDS_SHOWN}`,
    ...statement,
  });
  const names = shared.map(({ name }) => name);
  const profileOf = await profilesOf(store, first.site, names);
  const total = shared[0]?.total ?? 0;
  const unread = [first, second].find(({ status }) => status !== 'fetched');
  return html`<section class="card mutual">
    <h2>${counted(total, 'mutual friend')}${where}</h2>
    ${unread && html`<p class="muted">${unknownList(unread)}, so there may be more.</p>`}
    ${total > names.length && html`<p class="muted">The first ${names.length}</p>`}
    <ul class="people">
      ${names.map((name) => html`<li>${person(profileOf(name))}</li>`)}
    </ul>
  </section>`;
}
