import { domainToUnicode } from 'node:url';
import { FormatError } from '../format-error.js';
import { decodeQuery, encodeQuery } from './charset.js';

const USER = /\{user\}/gi;
/** Stands for the name while a template is parsed: it is valid, and stays as it is, in every part of a URL. */
const MARK = 'xweiruserx';
/** No link to a user is longer, and a wildcard's work grows with the square of a link's length. */
const MAX_LINK_LENGTH = 2048;

/** One form of the links to users. */
interface LinkForm {
  pattern: RegExp;
  part: 'host' | 'path' | 'query';
}

export interface SiteDetails {
  /** The template of users' profiles. */
  profile?: string | undefined;
  /** The charset of a name in a query. */
  encoding?: string | undefined;
}

/** A social site, known by the URL template of its friend lists. */
export class Site {
  /** The host that all of the site's pages are on or under, with its port. */
  readonly name: string;
  /** Whether links to users were described, apart from the template. */
  readonly hasLinkForms: boolean;
  /** What it was made from. */
  readonly given: [template: string, link: string | readonly string[], details: SiteDetails];
  private readonly sample: URL;
  private readonly domain: string;
  private readonly linkForms: LinkForm[];
  private readonly profileTemplate: string;
  private readonly encoding: string;

  /** `link` has the templates of links to users, where they differ. Throws a `FormatError` for an unusable template. */
  constructor(
    private readonly template: string,
    link: string | readonly string[] = [],
    { profile, encoding = 'utf-8' }: SiteDetails = {},
  ) {
    this.given = [template, link, { profile, encoding }];
    this.sample = parseTemplate(template);
    const labels = this.sample.hostname.split('.');
    const shared = labels.slice(labels.findLastIndex((label) => label.includes(MARK)) + 1);
    if (shared.length < labels.length && shared.length < 2 && shared[0] !== 'localhost') {
      throw new FormatError('{user} must be a subdomain of one site, as in https://{user}.example.com/friends');
    }
    this.domain = shared.join('.').replace(/^www\.(?=.+\.)/, '');
    this.name = this.sample.port ? `${this.domain}:${this.sample.port}` : this.domain;
    this.encoding = encoding;

    const links = [link].flat();
    this.hasLinkForms = links.length > 0;
    this.linkForms = (this.hasLinkForms ? links : [template]).map((one) => linkFormOf(parseTemplate(one, this.sample)));
    const shown = profile || (links.find((one) => !one.includes('*')) ?? template);
    this.profileTemplate = parseTemplate(shown, this.sample).href.replaceAll(MARK, '{user}');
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
    const url = this.fill(this.template, name);
    return url && this.contains(url) ? url : undefined;
  }

  /** Where a person would look at this user. It is never requested. */
  profileOf(name: string): URL | undefined {
    const url = this.fill(this.profileTemplate, name);
    // A colon needs no escape in a path, and sites write an id such as did:plc:… without one.
    if (url && name.includes(':')) url.pathname = url.pathname.replaceAll('%3A', ':');
    return url;
  }

  /** The user that a link leads to, if it leads to one. `charset` is that of the link's page. */
  nameIn(link: URL, charset = this.encoding): string | undefined {
    if (link.href.length > MAX_LINK_LENGTH) return undefined;
    for (const { pattern, part } of this.linkForms) {
      const name = pattern.exec(withoutScheme(link))?.[1];
      if (name === undefined) continue;
      if (part === 'host') return domainToUnicode(name);
      try {
        return part === 'query' ? decodeQuery(name, charset) : decodeURIComponent(name);
      } catch {
        return undefined;
      }
    }
    return undefined;
  }

  private fill(template: string, name: string): URL | undefined {
    if (name === '.' || name === '..') return undefined;
    const inQuery = (): string => encodeQuery(name.replace(/[\0-\x7f]+/g, encodeURIComponent), this.encoding);
    return resolveUrl(
      template.replace(USER, (_, at: number) =>
        template.lastIndexOf('?', at) < 0 ? encodeURIComponent(name) : inQuery(),
      ),
    );
  }
}

/** `*` stands for any text within one segment. */
function linkFormOf(sample: URL): LinkForm {
  const [before = '', after = ''] = withoutScheme(sample).split(MARK);
  const restOfSegment = after.replace(/[/?&].*/, '');
  if (/\*[^/?&]*\*/.test(before + restOfSegment)) throw new FormatError('expected at most one * between two slashes');
  const source = `^${patternOf(before)}([^/?&]+?)${patternOf(restOfSegment)}(?:[/?&]|$)`;
  return {
    pattern: new RegExp(source, 'i'),
    part: before.includes('?') ? 'query' : before.includes('/') ? 'path' : 'host',
  };
}

/** With or without `www.`, but never a step down from HTTPS, which would show a secret to the network. */
export function isSameHost(url: URL, home: URL): boolean {
  const bare = ({ host }: URL): string => host.replace(/^www\./, '');
  return bare(url) === bare(home) && ['https:', home.protocol].includes(url.protocol);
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

function patternOf(text: string): string {
  return text.replace(/[\\^$.+?()[\]{}|]/g, '\\$&').replaceAll('*', '[^/?&]*');
}
