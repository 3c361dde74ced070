import { defineSource } from '../engine/component.js';
import { checkOptions, friendsOptions } from './friends/options.js';

export const friends = defineSource({
  name: 'friends',
  summary:
    "Crawls a site's friend lists, in HTML or JSON, breadth-first from one user, and gives each user's level and path. " +
    'A later run gives the whole graph again, and fetches only what is still unread.',
  delivery: 'Every run gives the whole graph again from its saved pages, so events are repeated and none is lost.',
  gives: ['user', 'friendship'],
  records: 'pages',
  options: friendsOptions,
  example: { url: 'https://example.com/{user}/friends', root: 'alice', friend: '#friends a', next: 'a[rel=next]' },
  check: checkOptions,
  async run(options, outlet, stage) {
    const { runCrawl } = await import('./friends/run-crawl.js');
    await runCrawl(options, outlet, stage);
  },
});
