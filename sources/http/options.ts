import { z } from 'zod';

import { globbed } from '../../base/input-file.js';
import { unknownName } from '../../base/names.js';
import { byteSize, duration } from '../../base/quantities.js';
import type { OptionProblem } from '../../engine/component.js';
import { fieldName } from '../../engine/fields.js';
import { rowFields, type KnownFields } from '../../engine/known-fields.js';
import { timeOptions } from '../../events/read-back.js';
import { headersOption } from '../../protocols/web/headers.js';
import { checkListLayout, retriesOption, scriptOption } from '../../protocols/web/layout-options.js';
import { pollOptions } from '../../services/schedule.js';
import { checkWebOptions, webUrl } from '../../services/web-options.js';

const MAX_PAGE_BYTES = 64 * 2 ** 20;
const MAX_FIELDS = 1000;
const text = z.string().trim().min(1);

export const httpOptions = {
  url: webUrl.describe('The feed, API or page. Messages show only its host'),
  ...pollOptions('10m'),
  headers: headersOption.describe(
    'A map, or lines of "Name: value". Take secrets from ${env.NAME}; none is ever shown',
  ),
  format: z
    .enum(['html', 'json'])
    .optional()
    .describe('With html, selectors are CSS, and otherwise JSONPath. Default: a feed or JSON, whichever comes'),
  script: scriptOption,
  items: text
    .optional()
    .describe(
      'Selector of the items, such as li or $.results[*]. Default: the whole reply, or its items if it is a list',
    ),
  fields: z
    .record(fieldName, text)
    .refine((fields) => Object.keys(fields).length <= MAX_FIELDS, `expected at most ${MAX_FIELDS} fields`)
    .optional()
    .describe(
      "Names and selectors, read within each item. SELECTOR@NAME gives an attribute. Default: all of a JSON item, and an element's text and link",
    ),
  key: z
    .array(z.string().min(1))
    .min(1)
    .optional()
    .describe("The fields that make an item the same. Default: a feed entry's id, and all of any other item"),
  ...timeOptions,
  next: text
    .optional()
    .describe('Selector of the link to the next page. Default: a link that is marked or named "next"'),
  cursor: text.optional().describe('A query parameter. What next selects is then its value, and not a link'),
  page_parameter: text.optional().describe('A query parameter to count up, until a page has no items'),
  max_pages: z.int().min(1).max(100_000).default(1000).describe('The most pages to read in one poll'),
  stop_at_known: z
    .boolean()
    .default(false)
    .describe('For a list with the newest first: end a poll at the first page that has nothing new'),
  encoding: text.optional().describe('Charset of the pages that state none. Default: UTF-8'),
  delay: duration
    .prefault('1s')
    .describe('Quiet time between requests. A longer Crawl-delay in robots.txt overrides it'),
  retries: retriesOption,
  timeout: duration.prefault('30s').describe('Time for one request, with all of its reply'),
  max_page_size: byteSize
    .refine((bytes) => bytes >= 1 && bytes <= MAX_PAGE_BYTES, 'expected 1B to 64MiB')
    .prefault('16MiB')
    .describe('A larger reply fails its poll. Up to 64MiB'),
  warc: globbed()
    .default([])
    .describe('WARC files to read in place of the site: each recorded poll, without the network'),
};

export type HttpOptions = z.output<z.ZodObject<typeof httpOptions>>;

export function checkOptions(options: HttpOptions): OptionProblem[] {
  const { items, next, fields = {}, key = [], page_parameter } = options;
  const problems = [
    ...checkWebOptions(options),
    ...checkListLayout({ ...options, format: options.format ?? 'json' }, ({ all, one }) => [
      [['items'], items, all],
      [['next'], next, all],
      ...Object.entries(fields).map(([name, selector]) => [['fields', name], selector, one] as const),
    ]),
  ];
  if (page_parameter && next) problems.push({ path: ['page_parameter'], message: 'give either this or "next"' });
  const { shapes, isOpen } = knownFields(options);
  const stray = isOpen ? undefined : key.find((name) => !shapes.has(name) && !shapes.has(name.split('.')[0] ?? ''));
  if (stray) problems.push({ path: ['key'], message: unknownName('field', stray, [...shapes.keys()]) });
  return problems;
}

export const isHtml = ({ format, script }: HttpOptions): boolean => format === 'html' && !script;

export function knownFields(options: HttpOptions): KnownFields {
  if (!isHtml(options)) return rowFields(options.fields && Object.keys(options.fields));
  return rowFields(Object.keys(options.fields ?? { text: '', link: '' }), { type: 'string' });
}
