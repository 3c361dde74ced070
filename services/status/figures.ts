import { formatSize } from '../../base/quantities.js';

/** A stage's own figures in words, for the terminal and the page. */
export function describeFigures(figures: Iterable<readonly [string, number | string]>): string[] {
  return [...figures].flatMap(([name, value]) => {
    const words = name.replaceAll('_', ' ');
    // A cap of 0 means none.
    if (value === '' || (name === 'store_cap_bytes' && value === 0)) return [];
    if (typeof value === 'string') return `${words} ${value}`;
    const sized = /^(.+) bytes$/.exec(words)?.[1];
    return sized ? `${sized} ${formatSize(value)}` : `${words} ${Math.round(value).toLocaleString('en')}`;
  });
}
