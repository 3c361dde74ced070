import type { Context } from 'hono';

/** Whether the visitor came by HTTPS. Weir itself speaks only HTTP, so that is a proxy's word. */
export function isSecure(c: Context): boolean {
  return c.req.header('x-forwarded-proto')?.split(',')[0]?.trim().toLowerCase() === 'https';
}

/** A path as an address that the visitor can open. */
export function absolute(c: Context, path: string): string {
  return new URL(path, `${isSecure(c) ? 'https' : 'http'}://${c.req.header('host') ?? new URL(c.req.url).host}`).href;
}

/** Whether a page of another host sent it. `Sec-Fetch-Site` is surer, but browsers omit it over plain HTTP. */
export function hasOtherOrigin(c: Context): boolean {
  const origin = c.req.header('origin');
  if (origin === undefined || c.req.header('sec-fetch-site') === 'same-origin') return false;
  return URL.parse(origin)?.host !== (c.req.header('x-forwarded-host') ?? c.req.header('host'));
}
