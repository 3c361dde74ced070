/** Messages may hold crawled text: whoever shows them makes them printable. */
export interface Log {
  info(message: string): void;
  warn(message: string): void;
}

// eslint-disable-next-line no-control-regex
const UNPRINTABLE = /[\0-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;
const UNPRINTABLE_IN_JSON = /[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;
const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Shows control characters and direction overrides as escapes, so that crawled text can't drive a terminal. */
export function printable(text: string): string {
  return text.search(UNPRINTABLE) < 0 ? text : text.replace(UNPRINTABLE, escaped);
}

/** `printable` for lines of JSON, whose meaning it leaves the same. JSON itself escapes only part of these characters. */
export function printableJson(lines: string): string {
  const isAscii = Buffer.byteLength(lines) === lines.length;
  return isAscii && !lines.includes('\x7f') ? lines : lines.replace(UNPRINTABLE_IN_JSON, escaped);
}

export const stderrLog: Log = {
  info: (message) => console.error('%s', printable(message)),
  warn: (message) => console.error('warning: %s', printable(message)),
};
