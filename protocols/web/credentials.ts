import { createHash, timingSafeEqual } from 'node:crypto';
import { isIPv4 } from 'node:net';
import type { Context } from 'hono';

export function isLoopback(host: string): boolean {
  return /^(localhost|::1|\[::1])$/i.test(host) || (isIPv4(host) && host.startsWith('127.'));
}

/** A site can point its own name at this machine, but its requests then have that name. */
export const isSentToLoopback = (c: Context): boolean => isLoopback((c.req.header('host') ?? '').replace(/:\d+$/, ''));

export function offeredToken(c: Context): string {
  const [, scheme = '', value = ''] = /^(\w+) +(.*)$/.exec(c.req.header('authorization') ?? '') ?? [];
  if (scheme.toLowerCase() === 'bearer') return value;
  if (scheme.toLowerCase() === 'basic')
    return Buffer.from(value, 'base64')
      .toString()
      .replace(/^[^:]*:/, '');
  return c.req.query('apikey') ?? '';
}

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
export const isSame = (offered = '', secret: string): boolean => timingSafeEqual(digest(offered), digest(secret));
