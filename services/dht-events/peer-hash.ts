import { hash } from 'node:crypto';

/** What is stored in place of an address. */
export const peerOf = (address: string, key: string): string => hash('sha256', key + address).slice(0, 16);

/** The same for the address's /24 or /64, which is what one operator usually holds. */
export const subnetOf = (address: string, key: string): string => peerOf(subnetText(address), key);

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
