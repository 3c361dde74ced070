import { hash } from 'node:crypto';

/** A sender usually comes back within seconds, and its hash is the dearest part of an event. */
const recent = { key: '', hashes: new Map<string, string>() };
const MAX_RECENT = 20_000;

/** What is stored in place of an address. */
export function peerOf(address: string, key: string): string {
  const { hashes } = recent;
  if (key !== recent.key || hashes.size === MAX_RECENT) hashes.clear();
  recent.key = key;
  let peer = hashes.get(address);
  if (peer === undefined) hashes.set(address, (peer = hash('sha256', key + address).slice(0, 16)));
  return peer;
}

/** The same for the address's /24 or /64, which is what one operator usually holds. */
export function subnetOf(address: string, key: string): string {
  const lastDot = address.lastIndexOf('.');
  if (lastDot >= 0) return peerOf(`${address.slice(0, lastDot)}.0/24`, key);
  const [head = [], tail = []] = address.split('::').map((part) => (part ? part.split(':') : []));
  const groups = [...head, ...new Array<string>(8 - head.length - tail.length).fill('0'), ...tail];
  return peerOf(`${groups.slice(0, 4).join(':')}::/64`, key);
}
