import { validateHeaderName, validateHeaderValue } from 'node:http';
import { z } from 'zod';
import type { OptionProblem } from '../../engine/component.js';
import { byteSize, duration } from '../../base/quantities.js';
import { compileSelector } from '../../protocols/web/html.js';
import { MAX_NAME_LENGTH, tidyName } from '../../protocols/web/names.js';
import { Site } from '../../protocols/web/site.js';

const MAX_PAGE_BYTES = 64 * 2 ** 20;
/** These describe the connection or the coding of its replies, which is the HTTP client's business. */
const RESERVED_HEADERS =
  /^(host|connection|keep-alive|upgrade|expect|content-length|transfer-encoding|accept-encoding)$/;

const text = z.string().trim();

export const friendsOptions = {
  url: text.describe("The first page of a user's friend list, with {user} as a subdomain, in the path or in the query"),
  root: z.string().overwrite(tidyName).min(1, 'expected a name').max(MAX_NAME_LENGTH).describe('The user at level 0'),
  page: text.optional().describe('CSS selector that matches only on a real profile. Default: every page is one'),
  friend: text.min(1, 'expected a CSS selector').describe("CSS selector of each friend's link"),
  next: text.optional().describe("CSS selector of the link to the list's next page"),
  name_from: z
    .enum(['text', 'url'])
    .default('text')
    .describe("Whether a friend's name is the link's text or in its URL"),
  link: text
    .optional()
    .describe('For name_from: url, what links to users look like, such as /profile?id={user}. Default: as url starts'),
  case_sensitive: z.boolean().default(false).describe('Whether names that differ in letter case are different users'),
  site: text.max(256).optional().describe("The site's name in the tables. Default: its host"),
  max_level: z.int().min(0).optional().describe('Users at this level are found, but not fetched. Default: no limit'),
  delay: duration
    .prefault('4s')
    .describe('Quiet time between requests. A longer Crawl-delay in robots.txt overrides it'),
  concurrency: z.int().min(1).max(256).default(1).describe('Requests under way at once'),
  headers: z
    .union([z.string(), z.record(z.string(), z.string())], 'expected names with their values, or "Name: value" lines')
    .optional()
    .describe('Request headers for this site alone: a map, or lines of "Name: value"'),
  cookies: text.optional().describe('Cookies for this site alone, as in a Cookie header: "a=1; b=2"'),
  timeout: duration.prefault('20s').describe('Time for one request, with all of its reply'),
  retries: z
    .int()
    .min(0)
    .max(20)
    .default(3)
    .describe('Further tries after a time-out, a broken connection, 429 or 5xx'),
  max_page_size: byteSize.prefault('8MiB').describe('A user with a larger page has failed. Up to 64MiB'),
  max_redirects: z.int().min(0).max(100).default(10).describe('A user whose page redirects more often has failed'),
  max_pages: z.int().min(1).max(100_000).default(1000).describe("A user's list is cut short after this many pages"),
  refetch: z
    .array(z.enum(['failed', 'missing', 'forbidden']))
    .default(['failed'])
    .describe('Users that an earlier run left with these statuses are fetched again'),
  max_age: duration.optional().describe('Pages that were read longer ago than this are fetched again. Default: never'),
  warc: z.array(z.string()).default([]).describe('WARC files to crawl in place of the site, without the network'),
};

export type FriendsOptions = z.output<z.ZodObject<typeof friendsOptions>>;

export function checkOptions(options: FriendsOptions): OptionProblem[] {
  const problems: OptionProblem[] = [];
  const check = (option: keyof FriendsOptions, use: () => unknown): boolean => {
    try {
      use();
      return true;
    } catch (error) {
      problems.push({ path: [option], message: (error as Error).message });
      return false;
    }
  };
  const refuse = (option: keyof FriendsOptions, message: string): void =>
    void problems.push({ path: [option], message });

  if (check('url', () => new Site(options.url)) && check('link', () => siteOf(options))) {
    if (!siteOf(options).urlOf(options.root))
      refuse('root', `"${options.root}" can't stand for {user} in ${options.url}`);
  }
  for (const option of ['page', 'friend', 'next'] as const) {
    const selector = options[option];
    if (selector) check(option, () => compileSelector(selector));
  }
  check('headers', () => requestHeaders({ headers: options.headers }));
  check('cookies', () => requestHeaders({ cookies: options.cookies }));
  if (options.link && options.name_from !== 'url') refuse('link', 'it is only used with name_from: url');
  if (options.timeout === 0) refuse('timeout', 'expected a time above zero');
  if (options.max_page_size < 1 || options.max_page_size > MAX_PAGE_BYTES)
    refuse('max_page_size', 'expected 1B to 64MiB');
  return problems;
}

export function siteOf({ url, link }: FriendsOptions): Site {
  return new Site(url, link || url);
}

/** The user's headers and cookies together, by lower-case name. Errors never quote a value, which may be a secret. */
export function requestHeaders({
  headers = {},
  cookies,
}: Pick<FriendsOptions, 'headers' | 'cookies'>): Record<string, string> {
  const given = typeof headers === 'string' ? headerLines(headers) : Object.entries(headers);
  if (cookies) given.push(['cookie', cookies.replace(/^cookie:/i, '')]);
  const joined = new Map<string, string>();
  for (const [spelt, padded] of given) {
    const [name, value] = [spelt.trim().toLowerCase(), padded.trim()];
    validateHeaderName(name);
    validateHeaderValue(name, value);
    if (RESERVED_HEADERS.test(name)) throw new Error(`Weir sets "${name}" itself`);
    if (name === 'cookie' && !value.includes('=')) throw new Error('expected cookies as "name=value; name=value"');
    joined.set(name, joined.has(name) ? [joined.get(name), value].join(name === 'cookie' ? '; ' : ', ') : value);
  }
  return Object.fromEntries(joined);
}

function headerLines(lines: string): [string, string][] {
  return lines.split('\n').flatMap((line, index): [string, string][] => {
    const colon = line.indexOf(':');
    if (line.trim() === '') return [];
    if (colon < 1) throw new Error(`expected "Name: value" in line ${index + 1}`);
    return [[line.slice(0, colon), line.slice(colon + 1)]];
  });
}
