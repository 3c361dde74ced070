import { hash } from 'node:crypto';
import { mixedText } from '../../base/mix.js';

const SLOT_BITS = 10;
const slots = (): string[] => new Array<string>(2 ** SLOT_BITS).fill('');
/**
 * A sender usually comes back within a second, and its hash is the dearest part of an event. An address takes the place
 * of another in its slot. More slots, or a `Map`, would outlive quick garbage collections and cost more than they save.
 */
const recent = { key: '', mixes: new Int32Array(2 ** SLOT_BITS), addresses: slots(), peers: slots(), subnets: slots() };

/** What is stored in place of an address. */
export function peerOf(address: string, key: string): string {
  return (recent.peers[slotOf(address, key)] ||= keyedHash(address, key));
}

/** The same for the address's /24 or /64, which is what one operator usually holds. */
export function subnetOf(address: string, key: string): string {
  return (recent.subnets[slotOf(address, key)] ||= keyedHash(subnetText(address), key));
}

function slotOf(address: string, key: string): number {
  if (key !== recent.key) {
    recent.key = key;
    for (const texts of [recent.addresses, recent.peers, recent.subnets]) texts.fill('');
  }
  const mixed = mixedText(address);
  const slot = mixed >>> (32 - SLOT_BITS);
  // The numbers come first, as an old address has left the processor's cache and is slow to compare.
  if (recent.mixes[slot] !== mixed || recent.addresses[slot] !== address) {
    recent.mixes[slot] = mixed;
    recent.addresses[slot] = address;
    recent.peers[slot] = recent.subnets[slot] = '';
  }
  return slot;
}

const keyedHash = (text: string, key: string): string => hash('sha256', key + text).slice(0, 16);

function subnetText(address: string): string {
  for (let dot = address.length - 2; dot >= address.length - 4; dot--) {
    if (address[dot] === '.') return `${address.slice(0, dot)}.0/24`;
  }
  const groups = address.split(':');
  const gap = groups.indexOf('');
  let prefix = '';
  for (let place = 0; place < 4; place++) {
    // Behind `::`, a group's place is counted from the end.
    const index = place < gap ? place : groups.length - 8 + place;
    prefix += `${((place < gap || index > gap) && groups[index]) || '0'}:`;
  }
  return `${prefix}:/64`;
}
