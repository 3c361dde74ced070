import { STATUS_CODES } from 'node:http';
import { html } from 'hono/html';
import type { WebContext } from '../context.js';
import { empty, page } from '../views/layout.js';
import { plain } from '../views/text.js';

export function problemPage(c: WebContext, status: number, message: string): Promise<Response> {
  const title = STATUS_CODES[status] ?? 'Error';
  return page(c, { title }, empty(title, html`${plain(message)} <a href="/">Go to the search</a>`));
}
