import { unescape } from 'node:querystring';
import { z } from 'zod';
import { causeOf } from '../base/errors.js';
import { secret, withoutSecrets, type Secret } from '../base/secret.js';
import type { OptionProblem } from '../engine/component.js';
import { requestHeaders, type headersOption } from '../protocols/web/headers.js';

/** It shows only its origin: many a hook's or feed's URL is its password. */
export const webUrl = secret(
  z
    .string()
    .trim()
    .refine(
      (text) => /^https?:$/.test(URL.parse(text)?.protocol ?? ''),
      'expected a URL that starts with http:// or https://',
    ),
  (text) => new URL(text).origin,
);

export interface WebOptions {
  url: Secret;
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
  const url = new URL(options.url.reveal());
  const headers = requestHeaders(options);
  if (url.username || url.password) {
    headers.authorization ??= `Basic ${Buffer.from(unescape(`${url.username}:${url.password}`)).toString('base64')}`;
  }
  url.username = url.password = url.hash = '';
  return { url, headers };
}

/** What a server has said, which may repeat parts of the request. */
export function withoutTarget(text: string, { url, headers }: Target): string {
  const values = Object.entries(headers).flatMap(([name, value]) =>
    /^(content-type|accept.*)$/.test(name) ? [] : value,
  );
  const parts = [url.pathname, url.search].filter(({ length }) => length > 1);
  return withoutSecrets(text, [...values, ...parts, ...parts.map((part) => unescape(part))]);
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
