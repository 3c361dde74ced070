import type { ChartChoice } from '../chart-data.js';
import { element, find, post } from '../dom.js';
import { asAsked, askedIn, askedInForm, chooseChart, showChart, type Asked } from './chart-form.js';
import { Editor } from './editor.js';
import type { Failure, NewReport, PageState, Result } from './protocol.js';
import { showRows } from './results.js';

/** The server takes 64 KiB of headers. */
const LONGEST_ADDRESS = 60_000;
const CONFLICT = 409;

const state = JSON.parse(find('#workbench').dataset.state ?? '') as PageState;
const editor = new Editor(find('#editor'), state, () => void run());
let asked: Asked = state.chart ? asAsked(state.chart) : askedIn(new URLSearchParams(location.search));
let shown: { sql: string; result: Result; chart: ChartChoice | undefined } | undefined;
let running: AbortController | undefined;

function tell(status: string, error = ''): void {
  find('#status').textContent = status;
  Object.assign(find('#error'), { textContent: error, hidden: !error });
}

/** Sends a query in place of any that still runs, and shows how it ends. `take` gives the words for a good end. */
async function send(
  sql: string,
  format: string | undefined,
  take: (reply: Response) => Promise<string>,
): Promise<void> {
  running?.abort();
  const mine = (running = new AbortController());
  const started = performance.now();
  find('#cancel').hidden = false;
  editor.mark();
  tell('Running…');
  try {
    const reply = await post('/sql', { sql, format }, mine.signal);
    if (reply.ok) return tell(`${await take(reply)} in ${((performance.now() - started) / 1000).toFixed(2)} s`);
    const failure = (await reply.json()) as Failure;
    if (!format) find('#result').hidden = true;
    tell('', (sql === editor.text ? editor.mark(failure) : '') + failure.error);
  } catch {
    if (running !== mine) return;
    if (mine.signal.aborted) tell('Cancelled');
    else tell('', "The server doesn't answer: it is suspended, stopped or out of reach.");
  } finally {
    if (running === mine) find('#cancel').hidden = true;
  }
}

async function run(): Promise<void> {
  const sql = editor.text;
  if (!sql.trim()) return editor.focus();
  document.querySelector('#foreign')?.remove();
  const before = new URLSearchParams(location.search).get('q');
  setAddress(sql, before !== null && before !== sql ? 'pushState' : 'replaceState');
  await send(sql, undefined, async (reply) => {
    const result = (await reply.json()) as Result;
    find('#result').hidden = false;
    showRows(result);
    showChosenChart(sql, result);
    const { length } = result.rows;
    return `${result.isCut ? 'The first ' : ''}${length.toLocaleString('en')} row${length === 1 ? '' : 's'}`;
  });
}

function showChosenChart(sql: string, result: Result): void {
  const chart = chooseChart(result, asked);
  shown = { sql, result, chart };
  showChart(result, chart);
  setAddress(sql, 'replaceState', chart && asAsked(chart));
}

function setAddress(sql: string, change: 'pushState' | 'replaceState', { kind, x, y, by }: Asked = asked): void {
  const pairs = [['q', sql], ['chart', kind], ['x', x], ...y.map((name) => ['y', name]), ['by', by]];
  const address = `/sql?${new URLSearchParams(pairs.filter(([, value]) => value) as string[][]).toString()}`;
  find('#too-long').hidden = address.length <= LONGEST_ADDRESS;
  history[change](null, '', address.length <= LONGEST_ADDRESS ? address : '/sql');
}

function download(sql: string, format: string): Promise<void> {
  return send(sql, format, async (reply) => {
    const href = URL.createObjectURL(await reply.blob());
    element('a', { href, download: `query.${format}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    return 'Downloaded';
  });
}

async function save(form: HTMLFormElement, replace: boolean): Promise<void> {
  if (!shown) return;
  const field = (name: string): string => find<HTMLInputElement>(`[name=${name}]`, form).value;
  const { sql, chart } = shown;
  const report: NewReport = { title: field('title'), description: field('description'), sql, chart, replace };
  const reply = await post('/reports', report).catch(() => undefined);
  const answer = (await reply?.json()) as (Partial<Failure> & { url?: string }) | undefined;
  if (answer?.url) return location.assign(answer.url);
  Object.assign(find('#save-error'), { hidden: false, textContent: answer?.error ?? "The server doesn't answer." });
  find('#replace').hidden = reply?.status !== CONFLICT;
}

find('#run').addEventListener('click', () => void run());
find('#cancel').addEventListener('click', () => running?.abort());
find('#chart-form').addEventListener('change', () => {
  asked = askedInForm();
  if (shown) showChosenChart(shown.sql, shown.result);
});
for (const button of document.querySelectorAll<HTMLElement>('[data-format]'))
  button.addEventListener('click', () => shown && void download(shown.sql, button.dataset.format ?? ''));
for (const button of document.querySelectorAll<HTMLElement>('[data-insert]'))
  button.addEventListener('click', () => editor.insert(button.dataset.insert ?? ''));
const saveForm = find<HTMLFormElement>('#save');
saveForm.addEventListener('submit', (event) => {
  event.preventDefault();
  void save(saveForm, event.submitter?.id === 'replace');
});
saveForm.addEventListener('input', () => (find('#replace').hidden = true));
window.addEventListener(
  'popstate',
  () => shown && new URLSearchParams(location.search).get('q') !== shown.sql && location.reload(),
);

editor.focus();
if (state.mayRun) await run();
