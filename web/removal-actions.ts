// What the Remove and Undo buttons ask for.

import { HTTPException } from 'hono/http-exception';
import { z } from 'zod';
import type { WebContext } from './context.js';
import { hasOtherOrigin } from './origin.js';
import { sentByOwnPage } from './own-page.js';

const named = z.object({ infohash: z.string().regex(/^[\da-f]{40}$/, 'expected 40 hex digits in lower case') });

export const removalAction =
  (action: 'remove' | 'undo') =>
  async (c: WebContext): Promise<Response> => {
    if (!c.var.isOwner)
      throw new HTTPException(403, { message: 'Through a proxy, only a visitor with the token may remove torrents.' });
    if (hasOtherOrigin(c)) throw new HTTPException(403, { message: "Another site's page can't remove torrents." });
    const { infohash } = await sentByOwnPage(c, named);
    const isDone = await c.var.removals[action](infohash);
    return c.body(null, isDone === false ? 202 : 204);
  };
