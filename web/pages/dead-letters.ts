import { html } from 'hono/html';
import { HTTPException } from 'hono/http-exception';
import pLimit from 'p-limit';
import { stringifyJson } from '../../base/json.js';
import { LetterFiles, type Letter } from '../../cli/dead-letters/files.js';
import { Reasons, type Group } from '../../cli/dead-letters/reasons.js';
import type { WebContext } from '../context.js';
import { commandFor } from '../views/commands.js';
import { empty, page } from '../views/layout.js';
import { rowsTable } from '../views/rows-table.js';
import { counted, link, minuteOf, number, plain, type Markup } from '../views/text.js';

const [MOST_REASONS, MOST_LETTERS] = [50, 20];
const LONGEST_LETTER = 1000;
const HEADINGS = [{ name: 'reason' }, { name: 'letters', isFigure: true }, { name: 'last', isFigure: true }];
/** A file of letters may have a gigabyte, and a crawl may share this thread. */
const inTurn = pLimit(1);

export async function deadLettersPage(c: WebContext): Promise<Response> {
  const { run = '', stage = '' } = c.req.query();
  // The name becomes part of a path.
  if (!(await c.var.runs.all()).some(({ name }) => name === run))
    throw new HTTPException(404, { message: `No run is named "${run}".` });
  const files = new LetterFiles(c.var.location.data, run);
  const { groups, latest } = await inTurn(() => read(files, stage, c.req.raw.signal));
  const total = groups.reduce((sum, { letters }) => sum + letters, 0);
  const found = html`<section class="card">
      <h2>Reasons</h2>
      ${rowsTable(HEADINGS, groups.slice(0, MOST_REASONS).map(reasonCells))}
      ${groups.length > MOST_REASONS && html`<p class="muted">And ${counted(groups.length - MOST_REASONS, 'rarer reason')}.</p>`}
    </section>
    <section class="card">
      <h2>The latest</h2>
      <ol class="letters">
        ${latest.map(letterItem)}
      </ol>
    </section>
    <p class="muted letters">
      All are in <code>${plain(files.path)}</code>. Once the cause is mended,
      <code>${commandFor(c.var.location, 'dead-letters retry')}</code> feeds them back.
    </p>`;
  const none = empty('No dead letters', 'They were retried or moved away. What a block list picks is only counted.');
  const body = html`<h1>Dead letters of ${plain(stage)}</h1>
    <p class="lead">
      ${counted(total, 'letter')} from this and earlier runs of
      <a href="${link('/pipeline', { run })}">${plain(run)}</a>
    </p>
    ${total > 0 ? found : none}`;
  return page(c, { title: 'Dead letters', section: 'Pipeline' }, body);
}

async function read(
  files: LetterFiles,
  stage: string,
  signal: AbortSignal,
): Promise<{ groups: Group[]; latest: Letter[] }> {
  const reasons = new Reasons();
  const latest: Letter[] = [];
  for await (const letter of files.all()) {
    signal.throwIfAborted();
    if (letter.stage !== stage) continue;
    reasons.add(stage, letter.reason, timeOf(letter));
    if (latest.push(letter) > MOST_LETTERS) latest.shift();
  }
  return { groups: reasons.list(), latest: latest.reverse() };
}

const timeOf = ({ json }: Letter): string => (typeof json.failed_at === 'string' ? json.failed_at : '');

function reasonCells({ reason, letters, last }: Group): (Markup | string)[] {
  return [html`<bdi>${plain(reason)}</bdi>`, number(letters), last && minuteOf(last)];
}

function letterItem({ reason, json: { input, event } }: Letter): Markup {
  const content = typeof input === 'string' ? input : stringifyJson(event ?? null);
  return html`<li>
    <bdi>${plain(reason)}</bdi>
    <pre><code>${plain(content, LONGEST_LETTER)}</code></pre>
  </li>`;
}
