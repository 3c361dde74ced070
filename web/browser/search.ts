// Loads a search's results again when one of its lists changes, and shows that they are loading.

import { fetchText, find } from './dom.js';

const results = document.querySelector('#results');
if (results) {
  const form = find<HTMLFormElement>('form.search');
  let shown = location.search;
  let loading: AbortController | undefined;

  const showLoading = (isLoading: boolean): void => {
    results.ariaBusy = String(isLoading);
    find('.loading').textContent = isLoading ? 'Searching…' : '';
  };

  // In place, since loading a page would take the focus from whoever steps through a list by keyboard.
  const reload = async (): Promise<void> => {
    loading?.abort();
    const { signal } = (loading = new AbortController());
    const url = `/search?${new URLSearchParams([...new FormData(form)] as string[][]).toString()}`;
    showLoading(true);
    const text = await fetchText(url, signal);
    if (signal.aborted) return;
    if (!text || form.querySelector('[role=alert]')) return location.assign(url);
    const fresh = new DOMParser().parseFromString(text, 'text/html');
    results.replaceChildren(...find('#results', fresh).childNodes);
    showLoading(false);
    find('link[rel=alternate]').replaceWith(find('link[rel=alternate]', fresh));
    history.pushState(null, '', url);
    [document.title, shown] = [fresh.title, location.search];
    for (const option of form.querySelectorAll('option')) option.defaultSelected = option.selected;
    for (const input of form.querySelectorAll('input'))
      [input.defaultValue, input.defaultChecked] = [input.value, input.checked];
  };
  form.addEventListener('change', ({ target }) => (target as Element).closest('.choices') && void reload());
  form.addEventListener('submit', () => {
    loading?.abort();
    showLoading(true);
  });
  // Back may bring the page as it was left.
  window.addEventListener('pageshow', ({ persisted }) => persisted && showLoading(false));
  window.addEventListener('popstate', () => location.search !== shown && location.reload());
}
