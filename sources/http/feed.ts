import { parseFeed, type AnyFeed } from 'feedsmith';
import { formatTime, LATEST_TIME, readMoment } from '../../base/time.js';
import { parseDate } from '../../protocols/web/waits.js';

type Text = string | undefined;

/** What RSS, Atom and JSON Feed each say of an entry, under one set of names. */
interface Entry {
  id: Text;
  date: Text;
  title: Text;
  link: Text;
  summary: Text;
  content: Text;
  author: Text;
  categories: Text[] | undefined;
  enclosure?: Text;
  enclosure_size?: number | undefined;
}

/** A feed's entries as rows' fields, oldest first. Throws if `document` is no feed. */
export function feedItems(document: unknown, url: URL): Record<string, unknown>[] {
  const parsed = parseFeed(document);
  const feed = parsed.format === 'atom' ? parsed.feed.title?.value : parsed.feed.title;
  const absolute = (link: Text): string => (link ? (URL.parse(link, url.href)?.href ?? link) : '');
  const items = entriesOf(parsed).map((entry) => ({
    id: entry.id ?? entry.link ?? entry.enclosure ?? [entry.date, entry.title ?? entry.summary].join(' ').trim(),
    time: timeOf(entry.date),
    title: entry.title ?? '',
    link: absolute(entry.link),
    summary: entry.summary ?? '',
    content: entry.content ?? '',
    author: entry.author ?? '',
    categories: entry.categories?.filter(Boolean) ?? [],
    enclosure: absolute(entry.enclosure),
    enclosure_size: entry.enclosure_size ?? 0,
    feed: feed ?? '',
  }));
  // Feeds list the newest first, which is all there is to go by for entries without a date.
  const order = ({ time }: { time: Text }): number => (time ? Date.parse(time) : LATEST_TIME);
  return items.reverse().sort((a, b) => order(a) - order(b));
}

function timeOf(date: Text = ''): Text {
  const time = readMoment(date) ?? parseDate(date) * 1000;
  return time >= 0 && time <= LATEST_TIME ? formatTime(time) : undefined;
}

function entriesOf({ format, feed }: AnyFeed): Entry[] {
  switch (format) {
    case 'rss':
      return (feed.items ?? []).map((item) => ({
        id: item.guid?.value,
        date: item.pubDate ?? item.dc?.dates?.[0],
        title: item.title,
        link: item.link,
        summary: item.description,
        content: item.content?.encoded,
        author: item.authors?.[0]?.name ?? item.dc?.creators?.[0] ?? item.authors?.[0]?.email,
        categories: item.categories?.map(({ name }) => name),
        enclosure: item.enclosures?.[0]?.url,
        enclosure_size: item.enclosures?.[0]?.length,
      }));
    case 'rdf':
      return (feed.items ?? []).map((item) => ({
        id: item.rdf?.about,
        date: item.dc?.dates?.[0],
        title: item.title,
        link: item.link,
        summary: item.description,
        content: item.content?.encoded,
        author: item.dc?.creators?.[0],
        categories: item.dc?.subjects,
      }));
    case 'atom':
      return (feed.entries ?? []).map((entry) => {
        const enclosure = entry.links?.find(({ rel }) => rel === 'enclosure');
        return {
          id: entry.id,
          date: entry.published ?? entry.updated,
          title: entry.title?.value,
          link: entry.links?.find(({ rel = 'alternate' }) => rel === 'alternate')?.href,
          summary: entry.summary?.value,
          content: entry.content?.value,
          author: (entry.authors ?? feed.authors)?.[0]?.name,
          categories: entry.categories?.map(({ term }) => term),
          enclosure: enclosure?.href,
          enclosure_size: enclosure?.length,
        };
      });
    case 'json':
      return (feed.items ?? []).map((item) => ({
        id: item.id,
        date: item.date_published ?? item.date_modified,
        title: item.title,
        link: item.url,
        summary: item.summary,
        content: item.content_html ?? item.content_text,
        author: (item.authors ?? feed.authors)?.[0]?.name,
        categories: item.tags,
        enclosure: item.attachments?.[0]?.url,
        enclosure_size: item.attachments?.[0]?.size_in_bytes,
      }));
  }
}
