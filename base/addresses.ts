import { isIP } from 'node:net';

/** What may be an address, perhaps with a port. As part of a word, such as v1.2.3.4, it is none. */
const ADDRESS_LIKE = /(?<![\w.])[\da-f:.]{3,60}(?!\w)/gi;
export const HIDDEN_ADDRESS = '[address]';

/** The text with a placeholder for each IP address in it, or for those that `isHidden` picks. */
export function withoutAddresses(text: string, isHidden: (address: string) => boolean = () => true): string {
  return text.replace(ADDRESS_LIKE, (word) => {
    const bare = isIP(word) ? word : word.replace(/^:(?!:)|[.:]+$/g, '');
    const isAddress = /\d/.test(bare) && (isIP(bare) || isIP(bare.replace(/:\d+$/, '')));
    return isAddress && isHidden(bare) ? word.replace(bare, HIDDEN_ADDRESS) : word;
  });
}
