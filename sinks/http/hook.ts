import { STATUS_CODES } from 'node:http';
import type { Dispatcher } from 'undici';
import { sleep } from '../../base/clock.js';
import { causeOf, RejectedError, UnavailableError, WeirError } from '../../base/errors.js';
import { looksRandom, withoutSecrets } from '../../base/secret.js';
import type { Stage } from '../../engine/stage.js';
import { openDispatcher } from '../../protocols/web/dispatcher.js';
import { isPassing, type Reply } from '../../protocols/web/reply.js';
import { quotaWait, retryAfter } from '../../protocols/web/waits.js';
import { withoutTarget, type Target } from '../../services/web-options.js';

/** These blame what was sent. Any other refusal would meet every event alike. */
const BODY_AT_FAULT = [400, 409, 413, 422];
/** A server that says "0" again and again is not asked in a tight loop. */
const SHORTEST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 86_400_000;
const MAX_REPLY_BYTES = 64 * 1024;
const QUOTED_CHARACTERS = 200;

/** One URL that bodies are sent to, a request at a time. Messages name only its origin, since the rest may be secret. */
export class Hook {
  private readonly dispatcher: Dispatcher;
  private readonly closing = new AbortController();
  private notBefore = 0;

  constructor(
    private readonly target: Target,
    private readonly options: { method: string; timeout: number; body?: unknown },
    private readonly stage: Stage,
  ) {
    this.dispatcher = openDispatcher(options.timeout);
  }

  /** Resolves once the server has accepted the body. It waits as long as the server asks; other trouble is thrown. */
  async send(body: string, headers: Record<string, string>): Promise<void> {
    const { clock } = this.stage.run;
    for (;;) {
      if (this.notBefore > clock.now()) await sleep(clock, this.notBefore - clock.now(), this.closing.signal);
      const reply = await this.request(body, headers);
      const renewal = quotaWait(reply, 1, clock.now());
      this.notBefore = clock.now() + Math.min(renewal ?? 0, LONGEST_WAIT_MS);
      if (reply.status >= 200 && reply.status < 300) return;
      const asked = isPassing(reply.status) ? (retryAfter(reply, clock.now()) ?? renewal) : undefined;
      if (asked === undefined) throw this.failureOf(reply);
      const wait = Math.max(asked, SHORTEST_WAIT_MS);
      if (wait > LONGEST_WAIT_MS)
        throw new WeirError(`${this.stage.id}: ${this.answerOf(reply)}, and asks to wait over a day`);
      this.stage.warn(`${this.answerOf(reply)}; trying again in ${wait / 1000} s, as it asks`);
      this.notBefore = clock.now() + wait;
    }
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.dispatcher.destroy();
  }

  private async request(body: string, own: Record<string, string>): Promise<Reply> {
    const { url, headers } = this.target;
    const { method, timeout } = this.options;
    const signal = AbortSignal.timeout(Math.ceil(Math.min(timeout, LONGEST_WAIT_MS)));
    try {
      const request = { origin: url.origin, path: url.pathname + url.search, method, body, signal };
      const reply = await this.dispatcher.request({ ...request, headers: { ...own, ...headers } });
      return { status: reply.statusCode, headers: reply.headers, body: await startOf(reply.body) };
    } catch (error) {
      const cause = signal.aborted ? `no answer in ${timeout / 1000} s` : causeOf(error).trim();
      const isMisconfigured = /CERT|_SIGNATURE|ERR_SSL_WRONG_VERSION/.test((error as NodeJS.ErrnoException).code ?? '');
      if (isMisconfigured) throw new WeirError(`${this.stage.id}: no secure connection to ${url.origin}: ${cause}`);
      throw new UnavailableError(`can't reach ${url.origin}: ${cause}`);
    }
  }

  private failureOf(reply: Reply): Error {
    const { status } = reply;
    if (isPassing(status)) return new UnavailableError(this.answerOf(reply));
    if (BODY_AT_FAULT.includes(status)) return new RejectedError(this.answerOf(reply) + this.quote(reply));
    const advice = status < 400 ? 'redirects are not followed, so give the final URL' : 'check url, method and headers';
    return new WeirError(`${this.stage.id}: ${this.answerOf(reply)}; ${advice}`);
  }

  private answerOf({ status }: Reply): string {
    return `${this.target.url.origin} answered ${status} ${STATUS_CODES[status] ?? ''}`.trim();
  }

  /** What the server gave as its reason. */
  private quote({ body }: Reply): string {
    const tokensInBody = JSON.stringify(this.options.body ?? '')
      .split(/[^\w:+-]/)
      .filter(looksRandom);
    const text = withoutSecrets(withoutTarget(body.toString(), this.target), tokensInBody);
    return text.trim() && `: ${text.replace(/\s+/g, ' ').trim().slice(0, QUOTED_CHARACTERS)}`;
  }
}

/** The status is the verdict, so a reply that breaks off after it is no failure. */
async function startOf(body: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of body) {
      chunks.push(chunk);
      if ((bytes += chunk.length) > MAX_REPLY_BYTES) break;
    }
  } catch {
    return Buffer.alloc(0);
  }
  return Buffer.concat(chunks);
}
