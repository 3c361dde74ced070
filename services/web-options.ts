import { unescape } from 'node:querystring';
import { z } from 'zod';
import { causeOf } from '../base/errors.js';
import type { OptionProblem } from '../engine/component.js';
import { requestHeaders, type headersOption } from '../protocols/web/headers.js';

/** The message never quotes it: many a hook's or feed's URL is its password. */
export const webUrl = z
  .string()
  .trim()
  .refine(
    (text) => /^https?:$/.test(URL.parse(text)?.protocol ?? ''),
    'expected a URL that starts with http:// or https://',
  );

export interface WebOptions {
  url: string;
  headers?: z.output<typeof headersOption>;
  timeout: number;
}

export interface Target {
  url: URL;
  /** By lower-case name. */
  headers: Record<string, string>;
}

/** A user and password in the URL become a header, as with curl. */
export function targetOf(options: WebOptions): Target {
  const url = new URL(options.url);
  const headers = requestHeaders(options);
  if (url.username || url.password) {
    headers.authorization ??= `Basic ${Buffer.from(unescape(`${url.username}:${url.password}`)).toString('base64')}`;
  }
  url.username = url.password = url.hash = '';
  return { url, headers };
}

export function checkWebOptions(options: WebOptions): OptionProblem[] {
  if (options.timeout === 0) return [{ path: ['timeout'], message: 'expected a time above zero' }];
  try {
    requestHeaders(options);
    return [];
  } catch (error) {
    return [{ path: ['headers'], message: causeOf(error) }];
  }
}
