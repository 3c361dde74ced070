import { printable } from '../base/log.js';
import { print } from './print-rows.js';

/** Prints on standard output. A line may quote a file or crawled text, so it is made harmless first. */
export function printLines(lines: readonly string[]): Promise<void> {
  return print([lines.map((line) => `${printable(line)}\n`).join('')]);
}
