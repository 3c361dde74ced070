import { html } from 'hono/html';
import { selectRows } from '../../store/connection.js';
import { shortestChains } from '../../store/friends-chains.js';
import { findUsers, similarNames, type FoundUser } from '../../store/friends.js';
import type { WebContext } from '../context.js';
import { chainDrawing, userLink } from '../views/chains.js';
import { columnChart } from '../views/charts.js';
import { empty, facts, page } from '../views/layout.js';
import { counted, highlight, number, type Markup } from '../views/text.js';

interface Level {
  site: string;
  level: number;
  users: number;
  example: string;
}

const CHAINS_DRAWN = 12;
const SITES_SHOWN = 20;
const LEVELS =
  'SELECT site, level, count() AS users, min(name) AS example FROM users GROUP BY site, level ORDER BY site, level';
const STATUSES: Record<FoundUser['status'], string> = {
  fetched: 'Read',
  queued: 'Not read yet',
  missing: 'Missing',
  forbidden: 'Closed to crawlers',
  failed: 'Could not be read',
};

export async function friendsPage(c: WebContext): Promise<Response> {
  const { user = '', site } = c.req.query();
  const levels = await selectRows<Level>(c.var.store, { sql: LEVELS });
  const body = html`<h1>Find a user</h1>
    <form class="search" action="/friends" role="search">
      <div class="query">
        <input
          type="search"
          name="user"
          value="${user}"
          aria-label="User"
          placeholder="A name on a crawled site"
          autocomplete="off"
          spellcheck="false"
          ${!user && 'autofocus'}
        />
        <button class="primary">Find</button>
      </div>
    </form>
    ${user.trim() && levels.length > 0 ? await answer(c, user, site, levels) : overview(levels)}`;
  return page(c, { title: user.trim() || 'Friends', section: 'Friends' }, body);
}

function overview(levels: Level[]): Markup {
  if (levels.length === 0) {
    return empty('No site crawled yet', 'A crawl starts at one user, and finds how far away everyone else is.', {
      'weir list friends': 'shows what a crawl must be told',
      'weir run friends --set url=… --set root=…': 'starts it',
    });
  }
  const sites = [...new Set(levels.map(({ site }) => site))].slice(0, SITES_SHOWN).map((site) => {
    const own = levels.filter((level) => level.site === site);
    const [root, farthest] = [own[0], own.at(-1)].map((level) => person(site, level?.example ?? ''));
    const users = number(own.reduce((sum, level) => sum + level.users, 0));
    return html`<section class="card">
        <h2>${highlight(site)}</h2>
        ${facts({ Users: users, Root: root ?? '', 'Deepest level': number(own.at(-1)?.level ?? 0), 'Among the farthest': farthest ?? '' })}
      </section>
      ${histogram(own)}`;
  });
  return html`${sites}`;
}

async function answer(c: WebContext, typed: string, site: string | undefined, levels: Level[]): Promise<Markup> {
  const found = await findUsers(c.var.store, typed, site);
  if (found.length === 0) {
    c.status(404);
    const similar = await similarNames(c.var.store, typed, site);
    return html`<section class="card empty">
      <h2>No crawl has met ${highlight(typed)}</h2>
      <p>
        The name may be spelt another way, or lie beyond what has been
        crawled.${similar.length > 0 && ' These are close:'}
      </p>
      <ul class="people">
        ${similar.map(({ site, name }) => html`<li>${person(site, name)}</li>`)}
      </ul>
    </section>`;
  }
  const cards = [];
  for (const user of found.slice(0, SITES_SHOWN)) {
    cards.push(
      await userCard(c, user),
      histogram(
        levels.filter(({ site }) => site === user.site),
        user.level,
      ),
    );
  }
  return html`${cards}`;
}

async function userCard(c: WebContext, user: FoundUser): Promise<Markup> {
  const { site, name, level, path, status } = user;
  const { count, chains } = await shortestChains(c.var.store, user, CHAINS_DRAWN);
  const drawn =
    count > chains.length ? `The first ${chains.length} of ${number(count)}, from the root` : 'From the root';
  return html`<section class="card">
      <h2>${highlight(name)} ${level === 0 ? 'is the root' : `is ${counted(level, 'step')} from the root`}</h2>
      <ol class="people chain" aria-label="Chain of friends">
        ${path.map((step) => html`<li>${person(site, step)}</li>`)}
      </ol>
      ${facts({ Level: number(level), 'Shortest chains': number(count), Profile: STATUSES[status], Site: highlight(site) })}
    </section>
    ${
      level > 0 &&
      html`<section class="card">
        <h2>Shortest chains</h2>
        <p class="muted">${drawn}</p>
        ${chainDrawing(site, chains)}
      </section>`
    }`;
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

const person = (site: string, name: string): Markup => html`<a href="${userLink(site, name)}">${highlight(name)}</a>`;
