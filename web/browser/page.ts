// What every page gets: keys, short URLs, copying and charts.

import type { Chart } from './chart-data.js';
import { find } from './dom.js';
import './removal.js';
import './search.js';

document.addEventListener('keydown', (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
  const focused = event.target as HTMLElement;
  if (event.key === 'Escape') {
    // A search field would also erase its text.
    event.preventDefault();
    focused.blur();
  }
  if (focused.matches('input, select') || focused.isContentEditable) return;
  const results = [...document.querySelectorAll<HTMLElement>('.torrents .name')];
  const at = results.indexOf(focused);
  const field = document.querySelector<HTMLElement>('[type=search]');
  const target = { '/': field, j: results[at + 1], k: results[at - 1] }[event.key];
  if (!target) return;
  event.preventDefault();
  target.focus();
  if (target instanceof HTMLInputElement) target.select();
});

// The server has answered the token with a cookie, so it need not stay where it is seen and shared.
const address = new URL(location.href);
if (address.searchParams.has('apikey')) {
  address.searchParams.delete('apikey');
  history.replaceState(null, '', address);
}

for (const form of document.forms) {
  if (!form.hasAttribute('action')) continue;
  form.addEventListener('formdata', ({ formData }) => {
    const given = [...formData].filter(([, value]) => value !== '');
    for (const name of [...formData.keys()]) formData.delete(name);
    for (const [name, value] of given) formData.append(name, value);
  });
  // After Back, a browser shows what was last chosen, not what the page's results are for.
  window.addEventListener('pageshow', ({ persisted }) => persisted && form.reset());
}

// A button's `data-copy` is the id of the element whose text it copies.
for (const button of document.querySelectorAll<HTMLElement>('[data-copy]')) {
  const [label, source] = [button.textContent, find(`#${button.dataset.copy}`)];
  button.hidden = false;
  button.addEventListener('click', () => {
    if (source instanceof HTMLInputElement) source.select();
    else getSelection()?.selectAllChildren(source);
    // Browsers offer navigator.clipboard only on loopback and over HTTPS. This works everywhere.
    button.textContent = document.execCommand('copy') ? 'Copied' : 'Press Ctrl-C';
    setTimeout(() => (button.textContent = label), 1500);
  });
}

const figures = document.querySelectorAll<HTMLElement>('[data-chart]');
if (figures.length > 0) {
  const { draw } = await import('./charts.js');
  for (const figure of figures) draw(figure, JSON.parse(figure.dataset.chart ?? '') as Chart);
}
