import { html } from 'hono/html';
import { selectRows, type Connection } from '../../store/connection/connection.js';
import { labelOf, lookUp, pairsOnOneSite, profilesOf, severalRoots, type FoundUser } from '../../store/graph/users.js';
import type { WebContext } from '../context.js';
import { columnChart } from '../views/charts.js';
import { commandFor } from '../views/commands.js';
import { empty, facts, page } from '../views/layout.js';
import { nameOf, person } from '../views/people.js';
import { highlight, link, number, plain, type Markup } from '../views/text.js';
import { pairCards, userCards, type Question } from './friends-answers.js';
import { changesCard } from './friends-changes.js';
import { choice, departed, stranger } from './friends-strangers.js';

interface Level {
  site: string;
  level: number;
  users: number;
  example: string;
}

const SITES_SHOWN = 20;
const FIRST_CRAWL =
  "run friends --set url='https://example.com/{user}/friends' --set root=alice --set friend='#friends a'";

export async function friendsPage(c: WebContext): Promise<Response> {
  const { store } = c.var;
  const { user = '', from = '', root = '', site = '', ways = '' } = c.req.query();
  const typed = { ...(user.trim() ? { user, from: from.trim() } : { user: from.trim(), from: '' }), root, site, ways };
  const levels = await levelsFrom(store);
  const sites = [...new Set(levels.map((level) => level.site))];
  const question = { typed, hasSeveralSites: sites.length > 1, roots: await severalRoots(store) };
  const body = html`<h1>Find a user</h1>
    ${form(question, sites)}
    ${levels.length === 0 ? nothingYet(c) : await (typed.user ? answer : overview)(c, question, levels)}`;
  return page(c, { title: typed.user.trim() || 'Friends', section: 'Friends' }, body);
}

/** Without a root, each user counts from the nearest. */
function levelsFrom(store: Connection, root?: FoundUser): Promise<Level[]> {
  return selectRows(store, {
    sql: `SELECT site, level, count() AS users, min(name) AS example
          FROM ${root ? 'user_levels WHERE site = {site:String} AND root = {root:String}' : 'users'}
          GROUP BY site, level ORDER BY site, level`,
    params: { site: root?.site ?? '', root: root?.name ?? '' },
  });
}

function form({ typed: { user, from, root, site }, roots }: Question, sites: string[]): Markup {
  const rootLabels = roots
    .filter((one) => !site || one.site === site)
    .map((one) => [one.name, labelOf(one).join(', ')] as const);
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
      ${menu('Root', 'Nearest root', new Map(rootLabels), root)}
      ${menu('Site', 'Every site', new Map(sites.map((one) => [one, one])), site)}
    </div>
  </form>`;
}

/** Nothing where there is no choice. */
function menu(label: string, neutral: string, labels: Map<string, string>, chosen: string): Markup | false {
  if (chosen && !labels.has(chosen)) labels.set(chosen, chosen);
  const options = [...labels].map(
    ([value, text]) => html`<option value="${value}" ${value === chosen && 'selected'}>${plain(text)}</option>`,
  );
  return (
    options.length > 1 &&
    html`<select name="${label.toLowerCase()}" aria-label="${label}">
      <option value="">${neutral}</option>
      ${options}
    </select>`
  );
}

function nothingYet({ var: { location } }: WebContext): Markup {
  return empty('No site crawled yet', 'A crawl starts at one user, and finds how far away everyone else is.', {
    [commandFor(location, FIRST_CRAWL)]:
      "starts it, given your site's address, a user, and a selector for the links to friends",
    [commandFor(location, 'list friends')]: 'shows what else a crawl can be told',
  });
}

async function chosenRoots(store: Connection, { typed: { root, site } }: Question): Promise<FoundUser[]> {
  return root ? (await lookUp(store, root, site)).users.filter(({ level }) => level === 0) : [];
}

async function overview(c: WebContext, question: Question, levels: Level[]): Promise<Markup> {
  const { store } = c.var;
  const chosen = await chosenRoots(store, question);
  const sites = [...new Set((chosen.length > 0 ? chosen : levels).map(({ site }) => site))];
  const cards = [];
  for (const site of sites.includes(question.typed.site) ? [question.typed.site] : sites.slice(0, SITES_SHOWN)) {
    const root = chosen.find((one) => one.site === site);
    const own = root ? await levelsFrom(store, root) : levels.filter((level) => level.site === site);
    const [first = '', farthest = ''] = [own[0]?.example, own.at(-1)?.example];
    const profileOf = await profilesOf(store, site, [first, farthest]);
    const roots = question.roots
      .filter((one) => one.site === site && !root)
      .map(
        (one, at) => html`${at > 0 && ', '}<a href="${link('/friends', { site, root: one.name })}">${nameOf(one)}</a>`,
      );
    const figures = {
      Users: number(own.reduce((sum, level) => sum + level.users, 0)),
      ...(roots.length > 0 ? { Roots: html`${roots}` } : { Root: person(profileOf(first)) }),
      'Deepest level': number(own.at(-1)?.level ?? 0),
      'Among the farthest': person(profileOf(farthest)),
    };
    cards.push(
      html`<section class="card">
        <h2>${highlight(site)}</h2>
        ${facts(figures)}
      </section>`,
      histogram(own),
      await changesCard(store, site),
    );
  }
  return html`${cards}`;
}

async function answer(c: WebContext, question: Question, levels: Level[]): Promise<Markup> {
  const { store } = c.var;
  const { typed } = question;
  const { users, namesakes } = await lookUp(store, typed.user, typed.site);
  if (users.length + namesakes.length === 0) return stranger(c, question, 'user');
  const cards = [choice(question, 'user', namesakes)];
  if (users.length === 0) return html`${cards}`;
  if (typed.from) return html`${cards}${await pairAnswers(c, question, users)}`;

  const roots = await chosenRoots(store, question);
  const pairs = typed.root ? pairsOnOneSite(roots, users) : users.map((user) => [undefined, user] as const);
  if (pairs.length === 0)
    return empty('No site has both this user and that root', 'Choose another root, or the nearest.');
  for (const [root, user] of pairs.slice(0, SITES_SHOWN)) {
    const own = root ? await levelsFrom(store, root) : levels.filter(({ site }) => site === user.site);
    const isMarked = !root || root.name === user.path[0];
    cards.push(await userCards(store, question, user, root), histogram(own, isMarked ? user.level : undefined));
  }
  if (question.hasSeveralSites && !typed.site)
    cards.push(...(await departed(c, question, 'user', [...users, ...namesakes])));
  return html`${cards}`;
}

async function pairAnswers(c: WebContext, question: Question, ends: FoundUser[]): Promise<Markup> {
  const { users, namesakes } = await lookUp(c.var.store, question.typed.from, question.typed.site);
  if (users.length + namesakes.length === 0) return stranger(c, question, 'from');
  const cards = [choice(question, 'from', namesakes)];
  for (const [from, to] of pairsOnOneSite(users, ends).slice(0, SITES_SHOWN)) {
    cards.push(await pairCards(c.var.store, question, from, to));
  }
  return cards.some(Boolean) ? html`${cards}` : empty('No site has both users', 'Chains stay within one site.');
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
