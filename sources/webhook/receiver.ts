import { finished } from 'node:stream/promises';
import type { HttpBindings } from '@hono/node-server';
import { Hono, type Context } from 'hono';
import { HTTPException } from 'hono/http-exception';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { increasingTime } from '../../base/clock.js';
import { causeOf, WeirError } from '../../base/errors.js';
import type { Outlet } from '../../engine/source.js';
import type { Stage } from '../../engine/stage.js';
import type { Row } from '../../events/index.js';
import { rowMaker, type RowMaker } from '../../events/read-back.js';
import { hasToken, isSentToLoopback } from '../../protocols/web/credentials.js';
import { contentOf, tooLarge } from '../../protocols/web/reply.js';
import type { WebhookOptions } from '../webhook.js';
import { objectsIn } from './body.js';

/** The bodies of unanswered requests may take this many times the largest one, and at least `LEAST_PENDING_BYTES`. */
const PENDING_BODIES = 2;
const LEAST_PENDING_BYTES = 32 * 2 ** 20;
/** Tiny rows take far more memory than their JSON. */
const MAX_ROWS = 500_000;

type Call = Context<{ Bindings: HttpBindings }>;

const refuse = (status: ContentfulStatusCode, message: string): never => {
  throw new HTTPException(status, { message });
};

/** Answers a web hook's requests. One that is refused has given no row. */
export class Receiver {
  readonly app = new Hono<{ Bindings: HttpBindings }>();
  private readonly unanswered = new Set<Promise<unknown>>();
  private readonly refusals = { busy: 0, bad: 0 };
  private readonly makeRow: RowMaker;
  private readonly now: () => number;
  private pendingBytes = 0;

  constructor(
    private readonly options: WebhookOptions,
    private readonly outlet: Outlet<Row>,
    private readonly stage: Stage,
  ) {
    this.makeRow = rowMaker(options);
    this.now = increasingTime(stage.run.clock);
    stage.gauges.set('refused_as_busy', () => this.refusals.busy);
    stage.gauges.set('refused_as_bad', () => this.refusals.bad);
    this.app.all('*', (c) => this.take(c)).onError((error, c) => this.refusal(error, c));
  }

  /** After a stop, the rows on their way are still stored, and their senders must hear of it. */
  async allAnswered(): Promise<void> {
    await Promise.all(this.unanswered);
  }

  private async take(c: Call): Promise<Response> {
    this.admit(c);
    const share = { bytes: 0 };
    try {
      const rows = this.rowsIn(await this.bodyOf(c, share), c.req.header('content-type') ?? '');
      this.refuseIfBehind();
      const answered: Promise<unknown> = finished(c.env.outgoing)
        .catch(() => undefined)
        .then(() => this.unanswered.delete(answered));
      this.unanswered.add(answered);
      if (!(await this.outlet.deliverAndWait(rows))) refuse(503, 'the run has ended, and may not have stored the rows');
      return c.json({ rows: rows.length });
    } finally {
      this.pendingBytes -= share.bytes;
    }
  }

  private admit(c: Call): void {
    const { token, max_body_size } = this.options;
    if (token && !hasToken(c, token.reveal())) refuse(401, 'the token is missing or wrong');
    // A web page can post to loopback too, and a browser then names its origin.
    if (!token && (c.req.header('origin') || !isSentToLoopback(c)))
      refuse(403, 'without a token, only programs on this machine may post, to localhost or a loopback address');
    if (c.req.method !== 'POST' && c.req.method !== 'PUT') refuse(405, 'POST JSON here');
    if (Number(c.req.header('content-length')) > max_body_size) this.refuseSize();
    this.refuseIfBehind();
  }

  /** `share` is what this request adds to the pending bytes. */
  private async bodyOf(c: Call, share: { bytes: number }): Promise<Buffer> {
    const { max_body_size: most } = this.options;
    const grow = (bytes: number): void => {
      share.bytes += bytes;
      this.pendingBytes += bytes;
      if (share.bytes > most) this.refuseSize();
      if (this.pendingBytes > Math.max(LEAST_PENDING_BYTES, PENDING_BODIES * most)) refuse(429, 'too much is waiting');
    };
    const chunks: Buffer[] = [];
    // The connection must stay open for a refusal.
    for await (const chunk of c.env.incoming.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      grow(chunk.length);
      chunks.push(chunk);
    }
    const body = Buffer.concat(chunks);
    let content: Buffer;
    try {
      content = contentOf({ status: 200, headers: c.env.incoming.headers, body }, Math.floor(most));
    } catch (error) {
      if (causeOf(error) === tooLarge(Math.floor(most)).message) this.refuseSize();
      return refuse(400, causeOf(error).replace('page', 'body'));
    }
    grow(content.length - body.length);
    return content;
  }

  private rowsIn(body: Buffer, contentType: string): Row[] {
    const objects = objectsIn(body, contentType);
    if (objects.length > MAX_ROWS) refuse(413, `a body may have ${MAX_ROWS.toLocaleString('en')} rows`);
    return objects.map((fields, index) => {
      try {
        return this.makeRow(fields, this.now);
      } catch (error) {
        return refuse(400, `row ${index + 1}: ${causeOf(error)}`);
      }
    });
  }

  private refuseIfBehind(): void {
    if (this.outlet.signal.aborted) refuse(503, 'the run is stopping');
    if (this.stage.isWaiting) refuse(429, 'the pipeline is behind');
  }

  private refuseSize(): never {
    return refuse(413, `a body may have ${this.options.max_body_size.toLocaleString('en')} bytes`);
  }

  private refusal(error: Error, c: Call): Response {
    if (error instanceof WeirError) this.stage.run.fail(error);
    const status = error instanceof HTTPException ? error.status : error instanceof WeirError ? 503 : 400;
    const isPassing = status === 429 || status === 503;
    if (isPassing) c.header('Retry-After', '1');
    if (status === 401) c.header('WWW-Authenticate', 'Basic realm="Weir"');
    if (status === 405) c.header('Allow', 'POST, PUT');
    // The log hears of the first, the tenth, the hundredth and so on.
    else if (Number.isInteger(Math.log10(++this.refusals[isPassing ? 'busy' : 'bad'])))
      this.stage.warn(`refused a request with ${status}: ${error.message.replace(/ JSON: .*/s, ' JSON')}`);
    return c.json({ error: error.message }, status);
  }
}
