import { hash } from 'node:crypto';

/** More would outlive quick garbage collections, which costs more than hashing again. */
const REMEMBERED_ADDRESSES = 1000;

/** What is stored in place of an address. */
export const peerOf = remembering((address, key) => keyedHash(address, key));

/** The same for the address's /24 or /64, which is what one operator usually holds. */
export const subnetOf = remembering((address, key) => keyedHash(subnetText(address), key));

/** A node's own address is in every packet, and another's in a query and its answer. */
function remembering(hashOf: (address: string, key: string) => string): typeof hashOf {
  let known = new Map<string, string>();
  let keyOfKnown = '';
  return (address, key) => {
    // A new one, since `clear` would keep what an old one held until a full garbage collection.
    if (key !== keyOfKnown || known.size === REMEMBERED_ADDRESSES) known = new Map();
    keyOfKnown = key;
    let hashed = known.get(address);
    if (hashed === undefined) known.set(address, (hashed = hashOf(address, key)));
    return hashed;
  };
}

const keyedHash = (text: string, key: string): string => hash('sha256', key + text).slice(0, 16);

function subnetText(address: string): string {
  for (let dot = address.length - 2; dot >= address.length - 4; dot--) {
    if (address[dot] === '.') return `${address.slice(0, dot)}.0/24`;
  }
  const groups = address.split(':');
  const elision = groups.indexOf('');
  let prefix = '';
  for (let position = 0; position < 4; position++) {
    // Behind `::`, a group's position is counted from the end.
    const index = position < elision ? position : groups.length - 8 + position;
    prefix += `${((position < elision || index > elision) && groups[index]) || '0'}:`;
  }
  return `${prefix}:/64`;
}
