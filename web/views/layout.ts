import { html, raw } from 'hono/html';
import { importMap } from '../assets.js';
import type { WebContext } from '../context.js';
import { plain, type Markup } from './text.js';

const SECTIONS = { Search: '/', Friends: '/friends', Reports: '/reports', SQL: '/sql', Pipeline: '/pipeline' };

interface Page {
  title: string;
  section?: keyof typeof SECTIONS;
  /** The address of the page's RSS feed. */
  feed?: string;
}

export async function page(c: WebContext, { title, section, feed }: Page, body: Markup): Promise<Response> {
  const links = Object.entries(SECTIONS).map(
    ([name, path]) => html`<a href="${path}" aria-current="${name === section ? 'page' : 'false'}">${name}</a>`,
  );
  return c.html(
    html`<!doctype html>
      <html lang="en">
        <head>
          <meta charset="utf-8" />
          <meta name="viewport" content="width=device-width, initial-scale=1" />
          <title>${plain(title, 100)} · Weir</title>
          <link rel="icon" href="/static/icon.svg" />
          <link rel="stylesheet" href="/static/style.css" />
          <link rel="stylesheet" href="/static/browse.css" />
          <link rel="stylesheet" href="/static/health.css" />
          <link rel="stylesheet" href="/static/analytics.css" />
          ${feed && html`<link rel="alternate" type="application/rss+xml" href="${feed}" />`} ${importMapOf(c)}
          <script type="module" src="/static/page.js"></script>
        </head>
        <body>
          <a class="skip" href="#main">Skip to the content</a>
          <header>
            <a class="brand" href="/"><img src="/static/icon.svg" alt="" width="24" height="24" />Weir</a>
            <nav aria-label="Sections">${links}</nav>
          </header>
          <main id="main">${body}</main>
        </body>
      </html>`,
  );
}

function importMapOf(c: WebContext): Markup {
  return raw(`<script type="importmap" nonce="${c.var.secureHeadersNonce}">${importMap()}</script>`);
}

/** Stands where there is nothing to show, and says how to get something. */
export function empty(heading: string, advice: Markup | string, commands: Record<string, string> = {}): Markup {
  return html`<section class="card empty">
    <h2>${heading}</h2>
    <p>${advice}</p>
    ${commandList(commands)}
  </section>`;
}

/** Commands, each with what it does. */
export function commandList(commands: Record<string, string>): Markup | false {
  const ways = Object.entries(commands).map(
    ([command, effect]) =>
      html`<dt><code>${command}</code></dt>
        <dd>${effect}</dd>`,
  );
  return ways.length > 0 && html`<dl>${ways}</dl>`;
}

export function facts(values: Record<string, Markup | string | false>): Markup {
  const given = Object.entries(values).filter(([, value]) => value !== false);
  return html`<dl class="facts">
    ${given.map(
      ([name, value]) =>
        html`<div>
          <dt>${name}</dt>
          <dd>${value}</dd>
        </div>`,
    )}
  </dl>`;
}

export function pager(place: string, previous: string | false, next: string | false): Markup | false {
  if (!previous && !next) return false;
  return html`<nav class="pager" aria-label="Pages">
    <span>${previous && html`<a class="button" rel="prev" href="${previous}">← Previous</a>`}</span>
    <span class="muted">${place}</span>
    <span>${next && html`<a class="button" rel="next" href="${next}">Next →</a>`}</span>
  </nav>`;
}
