import { CookieJar } from 'tough-cookie';

/** Past this many, the site's cookies are forgotten, as in a browser's new session. The user's own stay. */
const MAX_COOKIES = 3000;
const MAX_COOKIE_LENGTH = 4096;

/** The user's cookies for a site, and those that the site sets. */
export class Cookies {
  private readonly own: string[];
  private readonly jar = new CookieJar(undefined, { looseMode: true });
  private readonly stored = new Set<string>();

  /** `own` is the value of a Cookie header. */
  constructor(own: string) {
    this.own = own.split(';').flatMap((pair) => pair.trim() || []);
  }

  /** The site's own go where it has said. */
  headerFor(url: URL, withOwn: boolean): string {
    const given = withOwn ? this.own : [];
    if (this.stored.size === 0) return given.join('; ');
    const set = this.jar.getCookiesSync(forJar(url), { sort: true });
    // A site that renews the user's session expects the new value.
    const own = given.filter((pair) => !set.some(({ key }) => pair.startsWith(`${key}=`)));
    return [...own, ...set.map((cookie) => cookie.cookieString())].join('; ');
  }

  accept(url: URL, setCookie: string | string[] = []): void {
    if (this.stored.size >= MAX_COOKIES) {
      this.jar.removeAllCookiesSync();
      this.stored.clear();
    }
    for (const line of [setCookie].flat()) {
      if (line.length > MAX_COOKIE_LENGTH) continue;
      const cookie = this.jar.setCookieSync(line, forJar(url), { ignoreError: true });
      if (cookie) this.stored.add(`${cookie.domain} ${cookie.path} ${cookie.key}`);
    }
  }
}

/** The jar percent-decodes a URL's path but not a cookie's, so the two would never match on an escaped name. */
function forJar({ origin, pathname }: URL): string {
  return origin + pathname.replaceAll('%', '%25');
}
