import { html } from 'hono/html';
import type { WebContext } from '../context.js';
import { empty, page } from '../views/layout.js';
import { plain } from '../views/text.js';

export function problemPage(c: WebContext, title: string, message: string): Promise<Response> {
  return page(c, { title }, empty(title, html`${plain(message)} <br /><a href="/">Go to the search</a>`));
}
