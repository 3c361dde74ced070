import { validateHeaderValue } from 'node:http';
import { z } from 'zod';
import { secret, type Secret } from '../../base/secret.js';

/** These describe the connection or the coding of its replies, which is the HTTP client's business. */
const RESERVED_HEADERS =
  /^(host|connection|keep-alive|upgrade|expect|content-length|transfer-encoding|accept-encoding)$/;

export const headersOption = secret(
  z.union([z.string(), z.record(z.string(), z.string())], 'expected names with their values, or "Name: value" lines'),
).optional();

/** The user's headers and cookies together, by lower-case name. Errors never quote a value, which may be a secret. */
export function requestHeaders(options: {
  headers?: z.output<typeof headersOption>;
  cookies?: Secret | undefined;
}): Record<string, string> {
  const [headers = {}, cookies] = [options.headers?.reveal(), options.cookies?.reveal()];
  const given = typeof headers === 'string' ? namedLines(headers) : Object.entries(headers);
  if (cookies) given.push(['cookie', cookies.replace(/^cookie:/i, '')]);
  const joined = new Map<string, string>();
  for (const [spelt, padded] of given) {
    const [name, value] = [spelt.trim().toLowerCase(), padded.trim()];
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name))
      throw new Error("a header's name has a space or another sign that none may have");
    validateHeaderValue(name, value);
    if (RESERVED_HEADERS.test(name)) throw new Error(`Weir sets "${name}" itself`);
    if (name === 'cookie' && !value.includes('=')) throw new Error('expected cookies as "name=value; name=value"');
    joined.set(name, joined.has(name) ? [joined.get(name), value].join(name === 'cookie' ? '; ' : ', ') : value);
  }
  return Object.fromEntries(joined);
}

export function namedLines(lines: string): [string, string][] {
  return lines.split('\n').flatMap((line, index): [string, string][] => {
    const colon = line.indexOf(':');
    if (line.trim() === '') return [];
    if (colon < 1) throw new Error(`expected "Name: value" in line ${index + 1}`);
    return [[line.slice(0, colon), line.slice(colon + 1)]];
  });
}
