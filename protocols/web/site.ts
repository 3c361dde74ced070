import { domainToUnicode } from 'node:url';
import { FormatError } from '../format-error.js';

const USER = /\{user\}/gi;
/** Stands for the name while a template is parsed: it is valid, and stays as it is, in every part of a URL. */
const MARK = 'xweiruserx';

/** A social site, known by the URL template of its friend lists. */
export class Site {
  /** The host that all of the site's pages are on or under, with its port. */
  readonly name: string;
  private readonly sample: URL;
  private readonly domain: string;
  private readonly linkPattern: RegExp;
  private readonly linkPart: 'host' | 'path' | 'query';

  /** `link` is the template of links to users, where it differs. Throws a `FormatError` for an unusable template. */
  constructor(
    private readonly template: string,
    link = template,
  ) {
    this.sample = parseTemplate(template);
    const labels = this.sample.hostname.split('.');
    const shared = labels.slice(labels.findLastIndex((label) => label.includes(MARK)) + 1);
    if (shared.length < labels.length && shared.length < 2 && shared[0] !== 'localhost') {
      throw new FormatError('{user} must be a subdomain of one site, as in https://{user}.example.com/friends');
    }
    this.domain = shared.join('.').replace(/^www\.(?=.+\.)/, '');
    this.name = this.sample.port ? `${this.domain}:${this.sample.port}` : this.domain;

    const sampleLink = parseTemplate(link, this.sample);
    const [before = '', after = ''] = withoutScheme(sampleLink).split(MARK);
    const restOfSegment = after.replace(/[/?&].*/, '');
    this.linkPattern = new RegExp(`^${escape(before)}([^/?&]+?)${escape(restOfSegment)}(?:[/?&]|$)`, 'i');
    this.linkPart = before.includes('?') ? 'query' : before.includes('/') ? 'path' : 'host';
  }

  /** A step down from HTTPS counts as leaving, since it would show the user's cookies to the network. */
  contains(url: URL): boolean {
    return (
      (url.protocol === 'https:' || url.protocol === this.sample.protocol) &&
      url.port === this.sample.port &&
      (url.hostname === this.domain || url.hostname.endsWith(`.${this.domain}`))
    );
  }

  /** The first page of a user's friend list. Undefined for a name that no URL of this site can hold. */
  urlOf(name: string): URL | undefined {
    if (name === '.' || name === '..') return undefined;
    const url = resolveUrl(this.template.replace(USER, () => encodeURIComponent(name)));
    return url && this.contains(url) ? url : undefined;
  }

  /** The user that a link leads to, if it leads to one. */
  nameIn(link: URL): string | undefined {
    const name = this.linkPattern.exec(withoutScheme(link))?.[1];
    if (name === undefined) return undefined;
    if (this.linkPart === 'host') return domainToUnicode(name);
    try {
      return decodeURIComponent(this.linkPart === 'query' ? name.replaceAll('+', ' ') : name);
    } catch {
      return undefined;
    }
  }
}

/** A reference as a URL to request, so without its fragment. Undefined if it is malformed. */
export function resolveUrl(reference: string, base?: URL): URL | undefined {
  const url = URL.parse(reference, base?.href) ?? undefined;
  if (url?.href.includes('#')) url.hash = '';
  return url;
}

function parseTemplate(template: string, base?: URL): URL {
  const url = resolveUrl(template.replace(USER, MARK), base);
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new FormatError('expected a URL that starts with http:// or https://');
  }
  if (url.username || url.password) throw new FormatError('put credentials in headers or cookies, not in the URL');
  if (!url.href.includes(MARK)) {
    throw new FormatError('expected {user} where the name goes, as in https://example.com/{user}/friends');
  }
  return url;
}

function withoutScheme(url: URL): string {
  return url.host.replace(/^www\./, '') + url.pathname + url.search;
}

function escape(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}
