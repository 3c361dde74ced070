import { isIP } from 'node:net';
import { parseEndpoint, type Endpoint } from './endpoint.js';

const BASE32 = 'abcdefghijklmnopqrstuvwxyz234567';
/** A `btmh` topic is a multihash, and BEP 52 allows only SHA-256, whose prefix is 1220. */
const TOPICS = [/^urn:btih:([0-9a-f]{40}|[a-z2-7]{32})$/, /^urn:btmh:1220([0-9a-f]{64})$/];
const BARE_HASH = /^(?:([0-9a-f]{40}|[a-z2-7]{32})|(?:1220)?([0-9a-f]{64}))$/;

/**
 * The hash that the DHT knows a torrent by, as 40 lower-case hex digits, from a magnet link or a bare hash in hex or
 * base32. A v2 hash is cut to 20 bytes, and a hybrid's link gives its v1 hash.
 */
export function parseMagnetOrHash(text: string): string | undefined {
  const lower = text.trim().toLowerCase();
  const topics = lower.startsWith('magnet:') ? valuesOf(lower, /^xt(\.\d+)?$/) : [lower];
  const [, v1, v2] = BARE_HASH.exec(lower) ?? [];
  const digits = v1 ?? v2 ?? TOPICS.flatMap((form) => topics.flatMap((topic) => form.exec(topic)?.[1] ?? []))[0];
  return digits?.length === 32 ? base32ToHex(digits) : digits?.slice(0, 40);
}

/** The peers that a link names in `x.pe` by IP address. */
export function magnetPeers(link: string): Endpoint[] {
  return valuesOf(link, /^x\.pe$/i)
    .flatMap((value) => parseEndpoint(value) ?? [])
    .filter(({ address }) => isIP(address));
}

function valuesOf(link: string, name: RegExp): string[] {
  // Links copied out of a page's source keep their "&amp;".
  const query = link.slice(link.indexOf('?') + 1).replaceAll('&amp;', '&');
  return [...new URLSearchParams(query)].filter(([key]) => name.test(key)).map(([, value]) => value.trim());
}

function base32ToHex(digits: string): string {
  const value = [...digits].reduce((sum, digit) => sum * 32n + BigInt(BASE32.indexOf(digit)), 0n);
  return value.toString(16).padStart(40, '0');
}
