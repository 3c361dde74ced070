import { hash } from 'node:crypto';

interface Hashes {
  peer: string;
  subnet: string | undefined;
}

/** A sender usually comes back within seconds, and its hash is the dearest part of an event. */
const recent = { key: '', hashes: new Map<string, Hashes>() };
const MAX_RECENT = 4096;

/** What is stored in place of an address. */
export function peerOf(address: string, key: string): string {
  return hashesOf(address, key).peer;
}

/** The same for the address's /24 or /64, which is what one operator usually holds. */
export function subnetOf(address: string, key: string): string {
  return (hashesOf(address, key).subnet ??= keyedHash(subnetText(address), key));
}

function hashesOf(address: string, key: string): Hashes {
  // A new Map, since a cleared one keeps its entries from being collected young.
  if (key !== recent.key || recent.hashes.size === MAX_RECENT) Object.assign(recent, { key, hashes: new Map() });
  let hashes = recent.hashes.get(address);
  if (!hashes) recent.hashes.set(address, (hashes = { peer: keyedHash(address, key), subnet: undefined }));
  return hashes;
}

const keyedHash = (text: string, key: string): string => hash('sha256', key + text).slice(0, 16);

function subnetText(address: string): string {
  const lastDot = address.lastIndexOf('.');
  if (lastDot >= 0) return `${address.slice(0, lastDot)}.0/24`;
  const [head = [], tail = []] = address.split('::').map((part) => (part ? part.split(':') : []));
  const groups = [...head, ...new Array<string>(8 - head.length - tail.length).fill('0'), ...tail];
  return `${groups.slice(0, 4).join(':')}::/64`;
}
