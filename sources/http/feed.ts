import { parseFeed, type AnyFeed } from 'feedsmith';
import { formatTime, LATEST_TIME, readMoment } from '../../base/time.js';

type Text = string | undefined;
type FeedOf<Format> = Extract<AnyFeed, { format: Format }>['feed'];
type RssItem = NonNullable<FeedOf<'rss'>['items']>[number];
type AtomEntry = NonNullable<RssItem['atom']>;

/** A link, and the `xml:base` on its own element. */
interface Link {
  href?: Text;
  base?: Text;
}

/** What RSS, Atom and JSON Feed each say of an entry, under one set of names. */
interface Entry {
  id?: Text;
  date?: Text;
  title?: Text;
  link?: Link | undefined;
  summary?: Text;
  content?: Text;
  author?: Text;
  categories?: Text[] | undefined;
  enclosure?: Link | undefined;
  enclosure_size?: number | undefined;
  base?: Text;
}

/** What site generators write for a page without a date. */
const NO_DATE = /\b0001\b.*\b00:00:00|^0001-01-01/;
const BASED_LINK = /<(?:\w+:)?link\s[^<>]*?\bxml:base\s*=[^<>]*>/g;
const CHANNEL_BASE = /<channel\s[^<>]*?\bxml:base\s*=\s*["']([^"'<>]*)/;
/** The parser keeps no `xml:base` of a link, so it passes through as this attribute, which no row has. */
const BASE_CARRIER = 'hreflang';
const BASE_MARK = 'base:';

/** A feed's entries as rows' fields, oldest first. A date that can't be read stays as it is. Throws if `document` is no feed. */
export function feedItems(document: unknown, url: URL): Record<string, unknown>[] {
  const isXml = typeof document === 'string';
  const parsed = parseFeed(isXml ? document.replace(BASED_LINK, carryingBase) : document);
  const feed = parsed.format === 'atom' ? parsed.feed.title?.value : parsed.feed.title;
  const bases = [
    parsed.format === 'json' ? undefined : parsed.feed.xml?.base,
    isXml ? CHANNEL_BASE.exec(document)?.[1] : undefined,
  ];
  const items = entriesOf(parsed).map((entry) => {
    const absolute = ({ href, base }: Link = {}): string =>
      href ? [...bases, entry.base, base, href].reduce(resolved, url.href) : '';
    const time = readMoment(entry.date);
    return {
      id:
        entry.id ??
        entry.link?.href ??
        entry.enclosure?.href ??
        [entry.date, entry.title ?? entry.summary].join(' ').trim(),
      time: NO_DATE.test(entry.date ?? '') ? undefined : time === undefined ? entry.date : formatTime(time),
      title: entry.title ?? '',
      link: absolute(entry.link),
      summary: entry.summary ?? '',
      content: entry.content ?? '',
      author: entry.author ?? '',
      categories: entry.categories?.filter(Boolean) ?? [],
      enclosure: absolute(entry.enclosure),
      enclosure_size: entry.enclosure_size ?? 0,
      feed: feed ?? '',
    };
  });
  // Feeds list the newest first, which is all there is to go by for entries without a date.
  const order = new Map(items.map((item) => [item, item.time ? (readMoment(item.time) ?? 0) : LATEST_TIME]));
  return items.reverse().sort((a, b) => (order.get(a) ?? 0) - (order.get(b) ?? 0));
}

const carryingBase = (tag: string): string =>
  tag.replace(/\shreflang\s*=/, ' lang=').replace(/\bxml:base\s*=\s*(["'])/, `${BASE_CARRIER}=$1${BASE_MARK}`);

const resolved = (base: string, reference: Text): string =>
  reference ? (URL.parse(reference, base)?.href ?? reference) : base;

function entriesOf({ format, feed }: AnyFeed): Entry[] {
  switch (format) {
    case 'rss':
    case 'rdf':
      return (feed.items ?? []).map((item) => {
        const [own, atom] = [fromRss(item), fromAtom(item.atom)];
        // The permalink and the other vocabularies' links are no id: entries are remembered by the one that they had.
        const id = own.id ?? own.link?.href ?? own.enclosure?.href ?? atom.id;
        return { ...firstOf(own, atom, fromDublinCore(item), { link: permalinkOf(item) }), id, base: item.xml?.base };
      });
    case 'atom':
      return (feed.entries ?? []).map((entry) =>
        firstOf(fromAtom(entry), fromDublinCore(entry), { author: feed.authors?.[0]?.name, base: entry.xml?.base }),
      );
    case 'json':
      return (feed.items ?? []).map((item) => ({
        id: item.id,
        date: item.date_published ?? item.date_modified,
        title: item.title,
        link: linkTo(item.url),
        summary: item.summary,
        content: item.content_html ?? item.content_text,
        author: (item.authors ?? feed.authors)?.[0]?.name,
        categories: item.tags,
        enclosure: linkTo(item.attachments?.[0]?.url),
        enclosure_size: item.attachments?.[0]?.size_in_bytes,
      }));
  }
}

/** Each part from the first that has it. */
function firstOf(...entries: Entry[]): Entry {
  return Object.fromEntries(
    entries.reverse().flatMap((entry) => Object.entries(entry).filter(([, part]) => part !== undefined)),
  );
}

const linkTo = (href: Text): Link | undefined => (href ? { href } : undefined);

function fromRss(item: RssItem & { rdf?: { about?: string } }): Entry {
  return {
    id: item.guid?.value ?? item.rdf?.about,
    date: item.pubDate,
    title: item.title,
    link: linkTo(item.link),
    summary: item.description,
    content: item.content?.encoded,
    author: item.authors?.[0]?.name ?? item.dc?.creators?.[0] ?? item.authors?.[0]?.email,
    categories: item.categories?.map(({ name }) => name),
    enclosure: linkTo(item.enclosures?.[0]?.url),
    enclosure_size: item.enclosures?.[0]?.length,
  };
}

/** A guid is the entry's address unless it says not. Many feeds leave that unsaid of one that is plainly none. */
function permalinkOf({ guid }: RssItem): Link | undefined {
  const isAddress = guid?.isPermaLink ?? /^(https?:\/\/|magnet:\?)/i.test(guid?.value ?? '');
  return isAddress ? linkTo(guid?.value) : undefined;
}

function fromAtom(entry: AtomEntry = {}): Entry {
  const [link, enclosure] = ['alternate', 'enclosure'].map((wanted) =>
    entry.links?.find(({ rel = 'alternate' }) => rel === wanted),
  );
  const withBase = (found: typeof link): Link | undefined => {
    const carried = found?.[BASE_CARRIER];
    return (
      found && { href: found.href, base: carried?.startsWith(BASE_MARK) ? carried.slice(BASE_MARK.length) : undefined }
    );
  };
  return {
    id: entry.id,
    date: entry.published ?? entry.updated,
    title: entry.title?.value,
    link: withBase(link),
    summary: entry.summary?.value,
    content: entry.content?.value,
    author: entry.authors?.[0]?.name,
    categories: entry.categories?.map(({ term }) => term),
    enclosure: withBase(enclosure),
    enclosure_size: enclosure?.length,
  };
}

function fromDublinCore({ dc, dcterms }: Pick<RssItem, 'dc' | 'dcterms'>): Entry {
  return {
    date: (dc?.dates ?? dcterms?.issued ?? dcterms?.created ?? dcterms?.dates ?? dcterms?.modified)?.[0],
    title: (dc?.titles ?? dcterms?.titles)?.[0],
    summary: (dc?.descriptions ?? dcterms?.descriptions)?.[0],
    author: (dc?.creators ?? dcterms?.creators)?.[0],
    categories: dc?.subjects ?? dcterms?.subjects,
  };
}
