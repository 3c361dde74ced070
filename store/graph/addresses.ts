import { unescape } from 'node:querystring';
import { domainToUnicode } from 'node:url';
import { nameKey, tidyName } from '../../protocols/web/names.js';

interface Addressed {
  site: string;
  name: string;
  url: string;
  fields: Record<string, string>;
}

/** The address that typed text is, with or without its scheme. */
export function addressIn(text: string): URL | undefined {
  if (!/^(https?:\/\/|[\w.-]+(:\d+)?\/)/i.test(text)) return undefined;
  return URL.parse(/^https?:/i.test(text) ? text : `https://${text}`) ?? undefined;
}

/** The parts of an address that could be a user's name, in order. */
export function namesIn({ hostname, pathname, searchParams }: URL): string[] {
  const segments = pathname.split('/').map((segment) => unescape(segment));
  // As in /ann.html, /@ann and /13-ann-smith.
  const inPath = segments.flatMap((part) => [
    part,
    part.replace(/^[@~]|\.\w+$/g, ''),
    /^\d+(?=\D)/.exec(part)?.[0] ?? '',
  ]);
  const parts = [domainToUnicode(hostname).split('.')[0] ?? '', ...inPath, ...searchParams.values()];
  return parts.map((part) => tidyName(part)).filter((part, at) => part && part !== parts[at - 1]);
}

/**
 * Which of the users named in an address it belongs to. It need not be their stored address: `/u/ann` and
 * `/u/ann/friends?page=2` are both Ann's. What all of a site's addresses share, here `u` and `friends`, is no name.
 */
export function ownerOf<User extends Addressed>(address: URL, named: User[]): User[] {
  const placed = named.map((user) => ({ user, place: placeOf(user, address) })).filter(({ place }) => place >= 0);
  const first = Math.min(...placed.map(({ place }) => place));
  return placed.filter(({ place }) => place === first).map(({ user }) => user);
}

/** Where the user's name or handle stands among the address's own parts, or -1. */
function placeOf({ site, name, url, fields }: Addressed, address: URL): number {
  const stored = URL.parse(url);
  const hosts = [site, stored?.host.replace(/^www\./, '')];
  if (!hosts.some((host) => `.${address.host}`.endsWith(`.${host}`))) return -1;
  const keys = [name, fields.handle ?? name].map((one) => nameKey(one));
  const shared = stored ? namesIn(stored).map((part) => nameKey(part)) : [];
  for (const key of new Set(keys)) if (shared.includes(key)) shared.splice(shared.indexOf(key), 1);
  // A query names the user only where the stored address has one too. Otherwise `?page=2` could.
  const searched = stored && !stored.search ? new URL(address.pathname, address) : address;
  const own = namesIn(searched).map((part) => nameKey(part));
  for (const part of shared) if (own.includes(part)) own.splice(own.indexOf(part), 1);
  return own.findIndex((part) => keys.includes(part));
}
