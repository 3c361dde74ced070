import { createHmac } from 'node:crypto';
import type { Context, MiddlewareHandler } from 'hono';
import { getCookie, setCookie } from 'hono/cookie';
import { HTTPException } from 'hono/http-exception';
import { hasToken, hasTokenInUrl, isSame, isSentToLoopback } from '../protocols/web/credentials.js';
import { isSecure } from './origin.js';

export const FEED_PATH = '/search.rss';

/** Opens the feeds and nothing else, so it can be given to a feed reader. It changes with the token. */
export const feedKeyOf = (token: string): string => keyFor('feeds', token);

/** Without a token only this machine's names are served, so a site can't point its own name here and read the store. */
export function guardAccess(token: string | undefined): MiddlewareHandler {
  return async (c, next) => {
    if (token === undefined && !isSentToLoopback(c)) {
      throw new HTTPException(403, {
        message: 'Without a token, Weir answers only to localhost and loopback addresses.',
      });
    }
    if (token !== undefined && !signIn(c, token)) {
      c.header('WWW-Authenticate', 'Basic realm="Weir", charset="UTF-8"');
      throw new HTTPException(401, { message: 'Sign in with any user name, and the token as the password.' });
    }
    await next();
  };
}

/** Of a visitor that the guard let in. Without a token, what a proxy passes on only seems to come from this machine. */
export function isOwner(c: Context, token: string | undefined): boolean {
  if (token !== undefined) return c.req.path !== FEED_PATH;
  return !['forwarded', 'x-forwarded-for', 'x-forwarded-host', 'x-real-ip', 'via'].some((name) => c.req.header(name));
}

/** A browser that brings the token in a page's address gets a cookie, since links and forms don't pass it on. */
function signIn(c: Context, token: string): boolean {
  // Browsers share cookies among the ports of a host.
  const [cookie, session] = [`weir-${new URL(c.req.url).port || 'session'}`, keyFor('session', token)];
  if (hasTokenInUrl(c, 'apikey', token) && c.req.header('accept')?.includes('text/html'))
    setCookie(c, cookie, session, { httpOnly: true, sameSite: 'Lax', secure: isSecure(c) });
  return (
    hasToken(c, token) ||
    isSame(getCookie(c, cookie), session) ||
    (c.req.path === FEED_PATH && isSame(c.req.query('key'), feedKeyOf(token)))
  );
}

const keyFor = (use: string, token: string): string =>
  createHmac('sha256', token).update(use).digest('hex').slice(0, 32);
