import { isIP } from 'node:net';
import { unescape } from 'node:querystring';
import { formatEndpoint, parseEndpoint } from './endpoint.js';

const MAX_PEERS = 16;
const BASE32 = 'abcdefghijklmnopqrstuvwxyz234567';
/** A `btmh` topic is a multihash, and BEP 52 allows only SHA-256, whose prefix is 1220. */
const TOPICS = [/^urn:btih:([0-9a-f]{40}|[a-z2-7]{32})$/, /^urn:btmh:1220([0-9a-f]{64})$/];
const BARE_HASH = /^(?:(?:urn:btih:)?([0-9a-f]{40}|[a-z2-7]{32})|(?:(?:urn:btmh:)?1220)?([0-9a-f]{64}))$/;
/** Each redirector that a link has passed through encodes it once more. */
const ENCODED_LINK = /^magnet(%(25){0,3}3a|:%(25){0,3}3f)/i;

/**
 * The hash that the DHT knows a torrent by, as 40 lower-case hex digits, from a magnet link or a bare hash in hex or
 * base32. A v2 hash is cut to 20 bytes, and a hybrid's link gives its v1 hash.
 */
export function parseMagnetOrHash(text: string): string | undefined {
  const lower = unwrapped(text).toLowerCase();
  const topics = lower.startsWith('magnet:') ? valuesOf(lower, /^xt(\.\d+)?$/) : [lower];
  const [, v1, v2] = BARE_HASH.exec(lower) ?? [];
  const digits = v1 ?? v2 ?? TOPICS.flatMap((form) => topics.flatMap((topic) => form.exec(topic)?.[1] ?? []))[0];
  return digits?.length === 32 ? base32ToHex(digits) : digits?.slice(0, 40);
}

/** The peers that a link names in `x.pe` by IP address, as `address:port`. */
export function magnetPeers(link: string): string[] {
  return valuesOf(unwrapped(link), /^x\.pe$/i)
    .flatMap((value) => parseEndpoint(value) ?? [])
    .filter(({ address }) => isIP(address))
    .slice(0, MAX_PEERS)
    .map(formatEndpoint);
}

/** The name that a link gives in `dn`. */
export function magnetName(link: string): string | undefined {
  return valuesOf(unwrapped(link), /^dn$/i)[0];
}

/** Undoes what copying does to a link: invisible characters, quotes or brackets around it, and percent-encoding. */
function unwrapped(text: string): string {
  let link = text.replace(/\p{Cf}/gu, '').trim();
  if (/^[<"'“‘`].*[>"'”’`]$/s.test(link)) link = link.slice(1, -1).trim();
  while (ENCODED_LINK.test(link)) link = unescape(link);
  return link;
}

function valuesOf(link: string, name: RegExp): string[] {
  // Links copied out of HTML or JSON keep its way of writing "&", and those in a sentence its full stop.
  const query = link
    .slice(link.indexOf('?') + 1)
    .replace(/&(amp;)+|&#0*38;|&#x0*26;|\\u0026/gi, '&')
    .replace(/(?<=urn:bt[im]h:\w{32,68})[.!?/]$/i, '');
  return [...new URLSearchParams(query)].filter(([key]) => name.test(key)).map(([, value]) => value.trim());
}

function base32ToHex(digits: string): string {
  const value = [...digits].reduce((sum, digit) => sum * 32n + BigInt(BASE32.indexOf(digit)), 0n);
  return value.toString(16).padStart(40, '0');
}
