import { z } from 'zod';
import { globbed } from '../../base/input-file.js';
import type { OptionProblem } from '../../engine/component.js';
import { byteSize, duration } from '../../base/quantities.js';
import { secret } from '../../base/secret.js';
import { isEncoding } from '../../protocols/web/charset.js';
import type { PageLayout } from '../../protocols/web/friend-page.js';
import { headersOption, namedLines, requestHeaders } from '../../protocols/web/headers.js';
import { checkListLayout, retriesOption, scriptOption } from '../../protocols/web/layout-options.js';
import { MAX_NAME_LENGTH, tidyName } from '../../protocols/web/names.js';
import { Site } from '../../protocols/web/site.js';
import { UrlKeys } from '../../protocols/web/url-keys.js';

const MAX_PAGE_BYTES = 64 * 2 ** 20;

const MAX_FIELDS = 64;

const text = z.string().trim();
const selectors = z.union([z.string(), z.record(z.string(), text)], 'expected names with their selectors').optional();

export const friendsOptions = {
  url: secret(text).describe(
    "The first page of a user's friend list, with {user} as a subdomain, in the path or in the query",
  ),
  root: z.string().overwrite(tidyName).min(1, 'expected a name').max(MAX_NAME_LENGTH).describe('The user at level 0'),
  lookup: secret(text)
    .optional()
    .describe(
      "For a JSON API that takes ids: a URL with {user} that gives the root's entry, so that root can be a name",
    ),
  format: z
    .enum(['html', 'json'])
    .default('html')
    .describe('With html, selectors are CSS. With json, they are JSONPath'),
  script: scriptOption,
  page: text.optional().describe('Selector that matches only on a real profile. Default: every page is one'),
  private: text.optional().describe('Selector that matches where the list is hidden. The user is then forbidden'),
  friend: text.min(1, 'expected a selector').describe("Selector of each friend's link or entry"),
  next: text.optional().describe("Selector of the link to the list's next page. Default in JSON: the Link header"),
  cursor: text.optional().describe('A query parameter. What next selects is then its value, and not a link'),
  name_from: text
    .overwrite((value) => (/^(text|url)$/i.test(value) ? value.toLowerCase() : value))
    .default('text')
    .describe("Where in an entry the friend's name is: text, url, an attribute such as @data-id, or a JSONPath"),
  link: z
    .union([text, z.array(text).max(64)])
    .optional()
    .describe('Links to users, in one form or several, such as /show/{user}-*. Default: as url starts'),
  profile: text.optional().describe("A user's address, with {user}. Default: the first link without a *, or url"),
  fields: selectors.describe("Names and selectors, read from the user's first page. SELECTOR@NAME gives an attribute"),
  friend_fields: selectors.describe('The same, read within each entry of a list, about that friend'),
  friend_private: text.optional().describe("Selector that matches within an entry if that friend's list is hidden"),
  friend_partial: text
    .optional()
    .describe("Selector that matches within an entry if the site has only a part of that friend's list"),
  count_field: text
    .optional()
    .describe("The field that states the length of a user's list. A list that is much shorter is partial"),
  encoding: text.optional().describe('Charset of the pages that state none, and of {user} in a query. Default: UTF-8'),
  case_sensitive: z
    .boolean()
    .optional()
    .describe('Whether names that differ in letter case are different users. Default: in JSON they are'),
  site: text.max(256).optional().describe("The site's name in the tables. Default: its host"),
  max_level: z.int().min(0).optional().describe('Users at this level are found, but not fetched. Default: no limit'),
  delay: duration
    .prefault('4s')
    .describe('Quiet time between requests. A longer Crawl-delay in robots.txt overrides it'),
  next_delay_factor: z
    .number()
    .min(1)
    .max(1000)
    .default(1)
    .describe("A list's further pages wait this many times the delay, for a site that limits them apart"),
  concurrency: z.int().min(1).max(256).default(1).describe('Requests under way at once'),
  headers: headersOption.describe('Request headers for this host alone: a map, or lines of "Name: value"'),
  cookies: secret(text).optional().describe('Cookies for this host alone, as in a Cookie header: "a=1; b=2"'),
  timeout: duration.prefault('20s').describe('Time for one request, with all of its reply'),
  retries: retriesOption,
  max_outage: duration.prefault('1d').describe('The crawl waits this long for a site that has stopped answering'),
  max_page_size: byteSize.prefault('8MiB').describe('A user with a larger page has failed. Up to 64MiB'),
  max_redirects: z.int().min(0).max(100).default(10).describe('A user whose page redirects more often has failed'),
  max_pages: z.int().min(1).max(100_000).default(1000).describe('A list with more pages is cut there, and partial'),
  missing_statuses: z
    .array(z.int().min(400).max(499))
    .default([404, 410])
    .describe('HTTP statuses with which the site says that it has no such user'),
  accept_losses: z
    .boolean()
    .default(false)
    .describe('Go on even if many lists have gone or lead to one address, as they do when a login has expired'),
  refetch: z
    .array(z.enum(['failed', 'partial', 'missing', 'forbidden']))
    .default(['failed'])
    .describe(
      'Users that an earlier run left with these statuses are fetched again. A refused further page counts as failed',
    ),
  max_age: duration.optional().describe('Pages that were read longer ago than this are fetched again. Default: never'),
  warc: globbed().default([]).describe('WARC files to crawl in place of the site, without the network'),
};

export type GivenOptions = z.output<z.ZodObject<typeof friendsOptions>>;

export interface FriendsOptions extends GivenOptions {
  case_sensitive: boolean;
  /** The user didn't say whether letter case matters. */
  isCaseAssumed: boolean;
}

export const isJson = ({ format, script }: GivenOptions): boolean => format === 'json' || Boolean(script);

/** Pages for people spell a name in many ways. An API spells it in one, and its ids may differ in case alone. */
export function withCaseRule(given: GivenOptions): FriendsOptions {
  const { case_sensitive } = given;
  return { ...given, case_sensitive: case_sensitive ?? isJson(given), isCaseAssumed: case_sensitive === undefined };
}

export function checkOptions(given: GivenOptions): OptionProblem[] {
  const options = withCaseRule(given);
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

  const { root, link, profile, encoding, name_from, count_field } = options;
  const url = keysOf(options).hide(options.url.reveal());
  // The site's URLs can't be made without it.
  if (encoding && !isEncoding(encoding)) return checkListLayout({ encoding }, () => []);
  const isSite =
    check('url', () => new Site(url)) &&
    check('link', () => new Site(url, linksOf(options))) &&
    check('profile', () => new Site(url, [], { profile }));
  if (isSite && !siteOf(options).urlOf(root)) refuse('root', `"${root}" can't stand for {user} in ${url}`);

  const fields = { fields: {} as Record<string, string>, friend_fields: {} as Record<string, string> };
  for (const option of ['fields', 'friend_fields'] as const) {
    check(option, () => (fields[option] = fieldSelectors(options[option]) ?? {}));
  }
  if (count_field && !Object.values(fields).some((named) => Object.hasOwn(named, count_field))) {
    refuse('count_field', `neither fields nor friend_fields has a field "${count_field}"`);
  }
  const hasNameSelector = !/^(text|url)$/.test(name_from);
  const isAllowed = isJson(options) || name_from.includes('@');
  if (hasNameSelector && !isAllowed) refuse('name_from', 'expected text, url, or an attribute such as @data-id');
  problems.push(
    ...checkListLayout(options, ({ all, one }) => [
      ...(['page', 'private', 'friend', 'next', 'friend_private', 'friend_partial'] as const).map(
        (name) => [[name], options[name], all] as const,
      ),
      ...(['fields', 'friend_fields'] as const).flatMap((name) =>
        Object.values(fields[name]).map((text) => [[name], text, one] as const),
      ),
      [['name_from'], hasNameSelector && isAllowed ? name_from : undefined, one],
    ]),
  );
  if (options.lookup?.reveal() && isSite) check('lookup', () => lookupOf(options));
  check('headers', () => requestHeaders({ headers: options.headers }));
  check('cookies', () => requestHeaders({ cookies: options.cookies }));
  if (link?.length && name_from === 'text') refuse('link', 'it is only used with name_from: url');
  if (options.timeout === 0) refuse('timeout', 'expected a time above zero');
  if (options.max_page_size < 1 || options.max_page_size > MAX_PAGE_BYTES)
    refuse('max_page_size', 'expected 1B to 64MiB');
  return problems;
}

export function keysOf({ url, lookup, root }: FriendsOptions): UrlKeys {
  return new UrlKeys([url.reveal(), lookup?.reveal() ?? ''], [root]);
}

/** Its URLs have placeholders for the keys, so they can be shown and stored. */
export function siteOf(options: FriendsOptions, template = options.url): Site {
  const keys = keysOf(options);
  const links = linksOf(options).map((link) => keys.hide(link));
  const details = { profile: options.profile && keys.hide(options.profile), encoding: options.encoding || undefined };
  return new Site(keys.hide(template.reveal()), links, details);
}

/** The page that gives the root's entry, as a site of its own. The user's headers go there, so it must be this site. */
export function lookupOf(options: FriendsOptions): Site {
  if (options.format !== 'json') throw new Error('it needs format: json');
  const lookup = siteOf({ ...options, encoding: undefined }, options.lookup);
  if (lookup.name !== siteOf(options).name) throw new Error('expected a URL on the same site as url');
  return lookup;
}

/** A comma parts two forms only before the start of another, since a single link may have one of its own. */
export function linksOf({ link = [] }: FriendsOptions): string[] {
  return (typeof link === 'string' ? link.split(/\s*(?:\n|,(?=\s*(?:\/|https?:)))\s*/) : link).filter(Boolean);
}

export function layoutOf(options: FriendsOptions): PageLayout {
  const { format, script, next, cursor, page, friend } = options;
  return {
    ...{ format, script, next, cursor, page, friend, private: options.private },
    encoding: options.encoding || undefined,
    nameFrom: options.name_from,
    fields: fieldSelectors(options.fields),
    friendFields: fieldSelectors(options.friend_fields),
    friendPrivate: options.friend_private,
    friendPartial: options.friend_partial,
  };
}

function fieldSelectors(given: FriendsOptions['fields'] = {}): Record<string, string> | undefined {
  const pairs = typeof given === 'string' ? namedLines(given) : Object.entries(given);
  if (pairs.length > MAX_FIELDS) throw new Error(`expected at most ${MAX_FIELDS} fields`);
  const blank = pairs.find(([, selector]) => !selector.trim());
  if (blank) throw new Error(`expected a selector for "${blank[0]}"`);
  return pairs.length > 0 ? Object.fromEntries(pairs.map(([name, one]) => [name.trim(), one.trim()])) : undefined;
}
