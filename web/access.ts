import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import { isIPv4 } from 'node:net';
import type { Context, MiddlewareHandler } from 'hono';
import { getCookie, setCookie } from 'hono/cookie';
import { HTTPException } from 'hono/http-exception';
import { isSecure } from './origin.js';

export function isLoopback(host: string): boolean {
  return /^(localhost|::1|\[::1])$/i.test(host) || (isIPv4(host) && host.startsWith('127.'));
}

export const FEED_PATH = '/search.rss';

/** Opens the feeds and nothing else, so it can be given to a feed reader. It changes with the token. */
export const feedKeyOf = (token: string): string => keyFor('feeds', token);

/** Without a token only this machine's names are served, so a site can't point its own name here and read the store. */
export function guardAccess(token: string | undefined): MiddlewareHandler {
  return async (c, next) => {
    if (token === undefined && !isLoopback((c.req.header('host') ?? '').replace(/:\d+$/, ''))) {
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

/** A browser that brings the token in a page's address gets a cookie, since links and forms don't pass it on. */
function signIn(c: Context, token: string): boolean {
  // Browsers share cookies among the ports of a host.
  const [cookie, session] = [`weir-${new URL(c.req.url).port || 'session'}`, keyFor('session', token)];
  if (isSame(c.req.query('apikey'), token) && c.req.header('accept')?.includes('text/html'))
    setCookie(c, cookie, session, { httpOnly: true, sameSite: 'Lax', secure: isSecure(c) });
  return (
    isSame(offeredToken(c), token) ||
    isSame(getCookie(c, cookie), session) ||
    (c.req.path === FEED_PATH && isSame(c.req.query('key'), feedKeyOf(token)))
  );
}

function offeredToken(c: Context): string {
  const [, scheme = '', value = ''] = /^(\w+) +(.*)$/.exec(c.req.header('authorization') ?? '') ?? [];
  if (scheme.toLowerCase() === 'bearer') return value;
  if (scheme.toLowerCase() === 'basic')
    return Buffer.from(value, 'base64')
      .toString()
      .replace(/^[^:]*:/, '');
  return c.req.query('apikey') ?? '';
}

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
const isSame = (offered = '', secret: string): boolean => timingSafeEqual(digest(offered), digest(secret));
const keyFor = (use: string, token: string): string =>
  createHmac('sha256', token).update(use).digest('hex').slice(0, 32);
