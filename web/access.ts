import { createHash, timingSafeEqual } from 'node:crypto';
import { isIPv4 } from 'node:net';
import type { Context, MiddlewareHandler } from 'hono';
import { HTTPException } from 'hono/http-exception';

export function isLoopback(host: string): boolean {
  return /^(localhost|::1|\[::1])$/i.test(host) || (isIPv4(host) && host.startsWith('127.'));
}

/** Without a token only this machine's names are served, so a site can't point its own name here and read the store. */
export function guardAccess(token: string | undefined): MiddlewareHandler {
  return async (c, next) => {
    if (token === undefined && !isLoopback((c.req.header('host') ?? '').replace(/:\d+$/, ''))) {
      throw new HTTPException(403, {
        message: 'Without a token, Weir answers only to localhost and loopback addresses.',
      });
    }
    if (token !== undefined && !timingSafeEqual(digest(offeredToken(c)), digest(token))) {
      c.header('WWW-Authenticate', 'Basic realm="Weir", charset="UTF-8"');
      throw new HTTPException(401, { message: 'Sign in with any user name, and the token as the password.' });
    }
    await next();
  };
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
