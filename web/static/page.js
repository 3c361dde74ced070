// Every page works without this script. It adds keys, copying and short URLs.

document.addEventListener('keydown', (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === 'Escape') {
    // A search field would also erase its text.
    event.preventDefault();
    document.activeElement.blur();
  }
  if (event.target.matches('input, select')) return;
  const results = [...document.querySelectorAll('.torrents .name')];
  const at = results.indexOf(document.activeElement);
  const target = { '/': document.querySelector('[type=search]'), j: results[at + 1], k: results[at - 1] }[event.key];
  if (!target) return;
  event.preventDefault();
  target.focus();
  target.select?.();
});

// The server has answered the token with a cookie, so it need not stay where it is seen and shared.
const address = new URL(location.href);
if (address.searchParams.has('apikey')) {
  address.searchParams.delete('apikey');
  history.replaceState(null, '', address);
}

for (const form of document.forms) {
  form.addEventListener('formdata', ({ formData }) => {
    for (const [name, value] of [...formData]) if (value === '') formData.delete(name);
  });
  // After Back, a browser shows what was last chosen, not what the page's results are for.
  window.addEventListener('pageshow', ({ persisted }) => persisted && form.reset());
}

const results = document.querySelector('#results');
if (results) {
  const form = document.querySelector('form.search');
  let shown = location.search;
  let loading;

  // In place, since loading a page would take the focus from whoever steps through a list by keyboard.
  form.addEventListener('change', async ({ target }) => {
    if (!target.closest('.choices')) return;
    loading?.abort();
    const { signal } = (loading = new AbortController());
    const url = `/search?${new URLSearchParams(new FormData(form))}`;
    const text = await fetch(url, { signal })
      .then((reply) => reply.ok && reply.text())
      .catch(() => false);
    if (signal.aborted) return;
    if (!text || form.querySelector('[aria-invalid]')) return location.assign(url);
    const fresh = new DOMParser().parseFromString(text, 'text/html');
    results.replaceChildren(...fresh.querySelector('#results').childNodes);
    document.querySelector('link[rel=alternate]').replaceWith(fresh.querySelector('link[rel=alternate]'));
    history.pushState(null, '', url);
    [document.title, shown] = [fresh.title, location.search];
    for (const option of form.querySelectorAll('option')) option.defaultSelected = option.selected;
    for (const input of form.querySelectorAll('input'))
      [input.defaultValue, input.defaultChecked] = [input.value, input.checked];
  });
  window.addEventListener('popstate', () => location.search !== shown && location.reload());
}

for (const button of document.querySelectorAll('[data-copy]')) {
  const [label, field] = [button.textContent, document.getElementById(button.dataset.copy)];
  button.hidden = false;
  button.addEventListener('click', () => {
    field.select();
    // Browsers offer navigator.clipboard only on loopback and over HTTPS. This works everywhere.
    button.textContent = document.execCommand('copy') ? 'Copied' : 'Press Ctrl-C';
    setTimeout(() => (button.textContent = label), 1500);
  });
}
