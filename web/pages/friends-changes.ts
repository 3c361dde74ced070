import { html } from 'hono/html';
import { z } from 'zod';
import type { Connection } from '../../store/connection/connection.js';
import { latestChanges, type ChangeQuestion } from '../../store/graph/changes.js';
import { profilesOf } from '../../store/graph/users.js';
import { parseTyped, wholeNumber } from '../../store/search/filters.js';
import type { WebContext } from '../context.js';
import { empty, page, pager } from '../views/layout.js';
import { changesTable, nameOf } from '../views/people.js';
import { highlight, link, number, type Markup } from '../views/text.js';

const PATH = '/friends/changes';
const [ON_A_CARD, ON_A_PAGE] = [10, 100];
const request = z.object({
  site: z.string().default(''),
  user: z.string().optional(),
  page: wholeNumber(1, 10_000_000).default(1),
});

/** The latest few, with a link to all. */
export async function changesCard(store: Connection, site: string, name?: string): Promise<Markup | false> {
  const { table, count, total } = await changesOf(store, { site, name, limit: ON_A_CARD });
  const more = html`<p class="muted">
    The latest ${count} of ${number(total)}. <a href="${link(PATH, { site, user: name })}">Show all</a>
  </p>`;
  return (
    count > 0 &&
    html`<section class="card scroll changes">
      <h2>${name ? 'Changes' : 'Latest changes'}</h2>
      ${total > count && more} ${table}
    </section>`
  );
}

export async function changesPage(c: WebContext): Promise<Response> {
  const { site, user, page: at } = parseTyped(request, c.req.query());
  const offset = (at - 1) * ON_A_PAGE;
  const { table, count, total } = await changesOf(c.var.store, { site, name: user, limit: ON_A_PAGE, offset });
  const whose = user && html`of ${nameOf((await profilesOf(c.var.store, site, [user]))(user))}`;
  const linkTo = (other: number): string => link(PATH, { site, user, page: other });
  const place = `${number(offset + 1)} to ${number(offset + count)} of ${number(total)}`;
  const changes = html`<section class="card scroll changes">${table}</section>
    ${pager(place, at > 1 && linkTo(at - 1), offset + count < total && linkTo(at + 1))}`;
  const none = empty('No changes here', html`<a href="/friends">Friends</a> has the latest of each site.`);
  const body = html`<h1>Changes ${whose} ${site && html`on ${highlight(site)}`}</h1>
    ${count > 0 ? changes : none}`;
  return page(c, { title: 'Changes', section: 'Friends' }, body);
}

async function changesOf(
  store: Connection,
  question: ChangeQuestion,
): Promise<{ table: Markup; count: number; total: number }> {
  const { changes, total } = await latestChanges(store, question);
  const profileOf = await profilesOf(
    store,
    question.site,
    changes.flatMap(({ user, friend }) => [user, friend]),
  );
  return { table: changesTable(changes, profileOf), count: changes.length, total };
}
