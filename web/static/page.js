// Every page works without this script. It adds keys, copying and short URLs.

document.addEventListener('keydown', (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === 'Escape') document.activeElement.blur();
  if (event.target.matches('input, select')) return;
  const results = [...document.querySelectorAll('.torrents .name')];
  const at = results.indexOf(document.activeElement);
  const target = { '/': document.querySelector('[type=search]'), j: results[at + 1], k: results[at - 1] }[event.key];
  if (!target) return;
  event.preventDefault();
  target.focus();
  target.select?.();
});

for (const form of document.forms) {
  form.addEventListener('formdata', ({ formData }) => {
    for (const [name, value] of [...formData]) if (value === '') formData.delete(name);
  });
  form.addEventListener('change', ({ target }) => {
    if (target.closest('.choices') && location.pathname === '/search') form.requestSubmit();
  });
}

// Browsers offer the clipboard only on loopback and over HTTPS.
for (const button of navigator.clipboard ? document.querySelectorAll('[data-copy]') : []) {
  const label = button.textContent;
  button.hidden = false;
  button.addEventListener('click', async () => {
    await navigator.clipboard.writeText(button.dataset.copy);
    button.textContent = 'Copied';
    setTimeout(() => (button.textContent = label), 1500);
  });
}
