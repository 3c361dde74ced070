import { html } from 'hono/html';
import { selectRows } from '../../store/connection/connection.js';
import { latestChanges } from '../../store/graph/changes.js';
import { findUsers, pairsOnOneSite, similarNames } from '../../store/graph/friends.js';
import type { WebContext } from '../context.js';
import { columnChart } from '../views/charts.js';
import { empty, facts, page } from '../views/layout.js';
import { changesCard, person } from '../views/people.js';
import { highlight, link, number, plain, type Markup } from '../views/text.js';
import { pairCards, userCards } from './friends-answers.js';

interface Level {
  site: string;
  level: number;
  users: number;
  example: string;
}

/** What the form asks. With `from`, chains start there and not at the root. */
type Question = Record<'user' | 'from' | 'site' | 'ways', string>;

const SITES_SHOWN = 20;
const CHANGES_SHOWN = 10;
const LEVELS =
  'SELECT site, level, count() AS users, min(name) AS example FROM users GROUP BY site, level ORDER BY site, level';
const FIRST_CRAWL =
  "weir run friends --set url='https://example.com/{user}/friends' --set root=alice --set friend='#friends a'";

export async function friendsPage(c: WebContext): Promise<Response> {
  const { user = '', from = '', site = '', ways = '' } = c.req.query();
  const question = user.trim() ? { user, from: from.trim(), site, ways } : { user: from.trim(), from: '', site, ways };
  const levels = await selectRows<Level>(c.var.store, { sql: LEVELS });
  const sites = [...new Set(levels.map((level) => level.site))];
  const body = html`<h1>Find a user</h1>
    ${form(question, sites)}
    ${question.user && levels.length > 0 ? await answer(c, question, levels) : await overview(c, site, levels)}`;
  return page(c, { title: question.user.trim() || 'Friends', section: 'Friends' }, body);
}

function form({ user, from, site }: Question, sites: string[]): Markup {
  const options = [...new Set([...sites, site].filter(Boolean))].map(
    (one) => html`<option value="${one}" ${one === site && 'selected'}>${plain(one)}</option>`,
  );
  return html`<form class="search" action="/friends" role="search">
    <div class="query">
      <input
        type="search"
        name="user"
        value="${user}"
        aria-label="User"
        placeholder="A name, or a profile's address"
        autocomplete="off"
        spellcheck="false"
        ${!user && 'autofocus'}
      />
      <button class="primary">Find</button>
    </div>
    <div class="choices">
      <input name="from" value="${from}" aria-label="From" placeholder="From the root, or from…" spellcheck="false" />
      ${
        options.length > 1 &&
        html`<select name="site" aria-label="Site">
          <option value="">Every site</option>
          ${options}
        </select>`
      }
    </div>
  </form>`;
}

async function overview(c: WebContext, chosen: string, levels: Level[]): Promise<Markup> {
  if (levels.length === 0) {
    return empty('No site crawled yet', 'A crawl starts at one user, and finds how far away everyone else is.', {
      [FIRST_CRAWL]: "starts it, given your site's address, a user, and a selector for the links to friends",
      'weir list friends': 'shows what else a crawl can be told',
    });
  }
  const sites = [...new Set(levels.map(({ site }) => site))];
  const cards = [];
  for (const site of sites.includes(chosen) ? [chosen] : sites.slice(0, SITES_SHOWN)) {
    const own = levels.filter((level) => level.site === site);
    const [root, farthest] = [own[0], own.at(-1)].map((level) => person(site, level?.example ?? ''));
    const users = number(own.reduce((sum, level) => sum + level.users, 0));
    cards.push(
      html`<section class="card">
        <h2>${highlight(site)}</h2>
        ${facts({ Users: users, Root: root ?? '', 'Deepest level': number(own.at(-1)?.level ?? 0), 'Among the farthest': farthest ?? '' })}
      </section>`,
      histogram(own),
      changesCard('Latest changes', site, await latestChanges(c.var.store, { site, limit: CHANGES_SHOWN })),
    );
  }
  return html`${cards}`;
}

async function answer(c: WebContext, question: Question, levels: Level[]): Promise<Markup> {
  const { store } = c.var;
  const isOneSite = levels.every(({ site }) => site === levels[0]?.site);
  const found = await findUsers(store, question.user, question.site);
  if (found.length === 0) return stranger(c, question, 'user', isOneSite);
  const cards = [];
  if (question.from) {
    const starts = await findUsers(store, question.from, question.site);
    if (starts.length === 0) return stranger(c, question, 'from', isOneSite);
    for (const [from, to] of pairsOnOneSite(starts, found).slice(0, SITES_SHOWN)) {
      cards.push(await pairCards(store, from, to, question.ways === 'both'));
    }
    return cards.length > 0 ? html`${cards}` : empty('No site has both users', 'Chains stay within one site.');
  }
  for (const user of found.slice(0, SITES_SHOWN)) {
    const own = levels.filter(({ site }) => site === user.site);
    cards.push(await userCards(store, user), histogram(own, user.level));
  }
  return html`${cards}`;
}

/** Each suggestion asks the same question again, with that name on its site. */
async function stranger(
  c: WebContext,
  question: Question,
  field: 'user' | 'from',
  isOneSite: boolean,
): Promise<Markup> {
  c.status(404);
  const similar = await similarNames(c.var.store, question[field], question.site);
  const suggestions = similar.map(({ site, name }) => {
    const label = isOneSite ? highlight(name) : html`${highlight(name)} on ${highlight(site)}`;
    return html`<li><a href="${link('/friends', { ...question, [field]: name, site })}">${label}</a></li>`;
  });
  return html`<section class="card empty">
    <h2>No crawl has met ${highlight(question[field])}${question.site && html` on ${highlight(question.site)}`}</h2>
    <p>
      The name may be spelt another way, or lie beyond what has been
      crawled.${similar.length > 0 && ' These are close:'}
    </p>
    <ul class="people">
      ${suggestions}
    </ul>
  </section>`;
}

function histogram(levels: Level[], marked?: number): Markup {
  const columns = levels.map(({ level, users }) => ({
    label: String(level),
    values: [users],
    isMarked: level === marked,
  }));
  return html`<section class="card">
    <h2>Users by level</h2>
    ${columnChart(columns, ['users'])}
  </section>`;
}
