import { createHash, timingSafeEqual } from 'node:crypto';
import { isIPv4 } from 'node:net';
import type { Context } from 'hono';

export function isLoopback(host: string): boolean {
  return /^(localhost|::1|\[::1])$/i.test(host) || (isIPv4(host) && host.startsWith('127.'));
}

/** A site can point its own name at this machine, but its requests then have that name. */
export const isSentToLoopback = (c: Context): boolean => isLoopback((c.req.header('host') ?? '').replace(/:\d+$/, ''));

export function hasToken(c: Context, token: string): boolean {
  const [, scheme = '', value = ''] = /^(\w+) +(.*)$/.exec(c.req.header('authorization') ?? '') ?? [];
  if (scheme.toLowerCase() === 'bearer') return isSame(value, token);
  if (scheme.toLowerCase() !== 'basic') return hasTokenInUrl(c, 'apikey', token);
  const userAndPassword = Buffer.from(value, 'base64').toString();
  return isSame(userAndPassword.replace(/^[^:]*:/, ''), token);
}

/** Programs encode a token for a URL. People paste it as it is, and decoding would spoil its `+`, `%` and `&`. */
export function hasTokenInUrl(c: Context, parameter: string, token: string): boolean {
  const { search } = new URL(c.req.url);
  const [, rest] = search.replace('?', '&').split(`&${parameter}=`, 2);
  if (rest === undefined) return false;
  // A browser still encodes spaces, quotes and letters beyond ASCII.
  const pasted = `${new URL(`http://host/?${token.replaceAll('#', '%23')}`).search.slice(1)}&`;
  return isSame(c.req.query(parameter), token) || isSame(`${rest}&`.slice(0, pasted.length), pasted);
}

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
export const isSame = (offered = '', secret: string): boolean => timingSafeEqual(digest(offered), digest(secret));
