// The markup around a friend list: a head with a style sheet and a script, a menu with icons, posts and a footer.
import { seeded } from '../support.mjs';

const WORDS = 'the a of to and we went river photo today café Zürich привет 友達 rock&amp;roll it&#39;s lovely'.split(
  ' ',
);
const times = (count, make) => Array.from({ length: count }, (_, n) => make(n)).join('\n');
const ICON = `<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d="M12 2a10 10 0 1 0 0 20 10 10 0 0 0 0-20z"/></svg>`;

const HEAD = `<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
${times(8, (n) => `<meta property="og:item${n}" content="A social site, and what it says of itself">`)}
${times(4, (n) => `<link rel="stylesheet" href="/assets/site-${n}.css?v=3f9a1c&amp;theme=light">`)}
<style>${times(20, (n) => `.card-${n} > a:hover { color: #1a73e8; margin: 0 ${n}px }`)}</style>
<script>window.state = ${JSON.stringify(Array.from({ length: 30 }, (_, id) => ({ id, flag: 'feature', on: true })))};</script>`;
const MENU = `<header class="top"><nav aria-label="Main"><ul class="menu">
${times(10, (n) => `  <li class="menu-item"><a class="menu-link" href="/section/${n}">${ICON}<span>Section ${n}</span></a></li>`)}
</ul></nav><form action="/search"><input type="search" name="q" placeholder="Search"><button>Go</button></form></header>`;
const FOOTER = `<footer><ul>${times(12, (n) => `<li><a href="/about/${n}">About ${n}</a></li>`)}</ul>&copy; The site</footer>`;

const post = (id, text) => `<article class="post card" data-post-id="${id}">
  <!-- post ${id} -->
  <div class="post-head"><img class="avatar" src="/avatars/${id}.jpg" alt="" width="48" height="48" loading="lazy">
    <h2 class="post-title"><a href="/posts/${id}?from=profile&amp;ref=feed">${text(4)}</a></h2>
    <time datetime="2024-05-01T10:00:00Z">1 May</time></div>
  <div class="post-body"><p>${text(30)} <em>${text(2)}</em><br>${text(12)}</p></div>
  <ul class="actions"><li><button type="button" class="like">Like</button></li><li><a href="/posts/${id}#reply">Reply</a></li></ul>
</article>\n`;

/** Gives a function that puts a list on a page of about this size. With 0, the page has nothing else. */
export function pageOfSize(bytes) {
  const random = seeded(1);
  const text = (words) => Array.from({ length: words }, () => WORDS[Math.floor(random() * WORDS.length)]).join(' ');
  const [head, menu, footer] = bytes > 0 ? [HEAD, MENU, FOOTER] : ['', '', ''];
  let posts = '';
  while (Buffer.byteLength(head + menu + posts + footer) < bytes) posts += post(Math.floor(random() * 1e6), text);
  return (list) =>
    `<!doctype html><html lang="en"><head><title>Friends</title>${head}</head><body>${menu}${posts}${list}${footer}</body></html>`;
}
