// What /friends says where typed text means nobody in the graph, or several.

import { html } from 'hono/html';
import { usersInHistory } from '../../store/graph/changes.js';
import { MAX_NAMESAKES, similarUsers, type FoundUser, type Profile } from '../../store/graph/users.js';
import type { WebContext } from '../context.js';
import { nameOf, onSite } from '../views/people.js';
import { highlight, link, type Markup } from '../views/text.js';
import type { Question } from './friends-answers.js';
import { changesCard } from './friends-changes.js';

const DEPARTED_SHOWN = 20;

type Field = 'user' | 'from';

export function choice(question: Question, field: Field, namesakes: FoundUser[]): Markup | false {
  return (
    namesakes.length > 0 &&
    html`<section class="card empty">
      <h2>Which ${highlight(question.typed[field])}?</h2>
      <p>Several users have this name.${namesakes.length >= MAX_NAMESAKES && ' These are the nearest to a root.'}</p>
      ${offers(question, field, namesakes)}
    </section>`
  );
}

/** Those whom the history has and the graph no longer does, but for the sites on which the text means someone else. */
export async function departed(
  c: WebContext,
  question: Question,
  field: Field,
  found: Profile[] = [],
): Promise<Markup[]> {
  const users = await usersInHistory(c.var.store, question.typed[field], question.typed.site);
  const cards = [];
  for (const user of users.filter(({ site }) => found.every((one) => one.site !== site)).slice(0, DEPARTED_SHOWN)) {
    cards.push(
      html`<section class="card empty">
          <h2>${nameOf(user)} is no longer reached${onSite(user.site, question.hasSeveralSites)}</h2>
          <p>An earlier crawl met them, but no list that is known now leads to them.</p>
        </section>
        ${await changesCard(c.var.store, user.site, user.name)}`,
    );
  }
  return cards;
}

export async function stranger(c: WebContext, question: Question, field: Field): Promise<Markup> {
  const cards = await departed(c, question, field);
  if (cards.length > 0) return html`${cards}`;
  c.status(404);
  const { site, [field]: text } = question.typed;
  const similar = await similarUsers(c.var.store, text, site);
  return html`<section class="card empty">
    <h2>No crawl has met ${highlight(text)}${onSite(site, site !== '')}</h2>
    <p>
      The name may be spelt another way, or lie beyond what has been
      crawled.${similar.length > 0 && ' These are close:'}
    </p>
    ${offers(question, field, similar)}
  </section>`;
}

/** Each asks the same question again, with that user on their site. */
function offers({ typed, hasSeveralSites }: Question, field: Field, users: Profile[]): Markup {
  const items = users.map((user) => {
    const href = link('/friends', { ...typed, [field]: user.name, site: user.site });
    return html`<li><a href="${href}">${nameOf(user)}${onSite(user.site, hasSeveralSites)}</a></li>`;
  });
  return html`<ul class="people">
    ${items}
  </ul>`;
}
