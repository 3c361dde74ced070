import { isUtf8 } from 'node:buffer';
import type { Page } from './browser.js';
import { encodingSniffer, iconv } from './libraries.js';

/** The standard looks at the first of these, but browsers also heed a meta tag that comes later. */
const [FIRST_BYTES, SEARCHED_BYTES] = [1024, 32 * 1024];

type Body = Pick<Page, 'content' | 'contentType'>;

/** The text of JSON or XML. Its byte-order mark says what it is in, or else its header, or else its first line. */
export function documentText(body: Body, defaultEncoding = 'utf-8'): string {
  const isJson = /^\s*[[{"]/.test(body.content.toString('latin1', 0, 100));
  // Markup within JSON's strings declares nothing.
  const charset = charsetOf(isJson ? { ...body, content: Buffer.alloc(0) } : body, defaultEncoding);
  // Servers add their default, Latin-1, to the type of JSON that is UTF-8 as its standard demands.
  return iconv().decode(body.content, isJson && charset === 'windows-1252' && isUtf8(body.content) ? 'utf-8' : charset);
}

/** The charset that a browser would read a page in. */
export function charsetOf({ content, contentType }: Body, defaultEncoding: string): string {
  const { Sniffer, ResultType } = encodingSniffer();
  const transportLayerEncodingLabel = /charset\s*=\s*["']?([^\s"';,]+)/i.exec(contentType)?.[1];
  const sniffer = new Sniffer({ transportLayerEncodingLabel, defaultEncoding, maxBytes: SEARCHED_BYTES });
  sniffer.write(content.subarray(0, FIRST_BYTES));
  // It would read on even when nothing can change its answer.
  if (sniffer.resultType > ResultType.META_TAG) sniffer.write(content.subarray(FIRST_BYTES));
  return sniffer.encoding;
}

/** Whether URLs on a page in this charset are in UTF-8 throughout. */
const isUnicode = (charset: string): boolean => /^utf-?(8|16)/i.test(charset);

/** Percent-encodes the characters of a query that are not ASCII, as a browser does on a page in this charset. */
export function encodeQuery(query: string, charset: string): string {
  if (isUnicode(charset)) return query;
  return query.replace(/[^\0-\x7f]/gu, (character) => {
    const bytes = iconv().encode(character, charset);
    // The URL standard has a character that the charset lacks written as in HTML: "&#1025;".
    if (iconv().decode(bytes, charset) !== character) return `%26%23${character.codePointAt(0)}%3B`;
    return bytes.toString('hex').toUpperCase().replace(/../g, '%$&');
  });
}

/** The text that a value in a query stands for. Throws a `URIError` if it is none. */
export function decodeQuery(value: string, charset: string): string {
  const spaced = value.replaceAll('+', ' ');
  if (isUnicode(charset)) return decodeURIComponent(spaced);
  const bytes = spaced.replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
  return iconv().decode(Buffer.from(bytes, 'latin1'), charset);
}

/** Whether browsers know an encoding by this name. One that they don't know gives way to the default. */
export function isEncoding(label: string): boolean {
  const readAs = (defaultEncoding: string): string =>
    encodingSniffer().getEncoding(Buffer.alloc(0), { transportLayerEncodingLabel: label, defaultEncoding });
  return readAs('utf-8') === readAs('koi8-r') && iconv().encodingExists(readAs('utf-8'));
}
