import { readFile } from 'node:fs/promises';
import type { Mechanism } from 'kafkajs';
import { z } from 'zod';
import { causeOf } from '../../base/errors.js';
import { withoutSecrets } from '../../base/secret.js';
import { isPassing } from '../../protocols/web/reply.js';
import { KafkaFailure } from './failure.js';

/** Gives a token that is valid now. */
export type TokenSource = () => Promise<string>;

export interface OAuthClient {
  url: URL;
  id: string;
  secret: string;
  scope?: string | undefined;
}

const TIMEOUT_MS = 8000;
const MAX_ANSWER_BYTES = 2 ** 20;
/** RFC 6750. Any other character could end the token early in the login message. */
const TOKEN = /^[\w.~+/-]+=*$/;
const grant = z.object({ access_token: z.string().regex(TOKEN), expires_in: z.coerce.number().catch(0) });
const refusal = z.object({ error: z.string().max(100) });

/**
 * Logs in by RFC 7628. kafkajs has this too, but doesn't read the broker's answer, and so takes a refused token for
 * a broken connection.
 */
export function oauthBearer(tokens: TokenSource, extensions: Record<string, string>): Mechanism {
  return {
    mechanism: 'oauthbearer',
    authenticationProvider: ({ saslAuthenticate }) => ({
      async authenticate() {
        const pairs = Object.entries({ auth: `Bearer ${await tokens()}`, ...extensions });
        const message = Buffer.from(`n,,\x01${pairs.map((pair) => `${pair.join('=')}\x01`).join('')}\x01`);
        // Both the message and the answer start with their length.
        const length = Buffer.alloc(4);
        length.writeInt32BE(message.length);
        const complaint = await saslAuthenticate({
          request: { encode: () => Buffer.concat([length, message]) },
          response: { decode: (bytes) => bytes.subarray(length.length), parse: (bytes) => bytes.toString() },
        });
        if (complaint) throw new KafkaFailure(`the broker refused the token: ${complaint.slice(0, 200)}`, false);
      },
    }),
  };
}

/** Read for each login, since whatever writes the file renews the token. */
export function tokensInFile(path: string): TokenSource {
  return async () => {
    const text = await readFile(path, 'utf8').catch((error: unknown) => {
      throw new KafkaFailure(`can't read ${path}: ${causeOf(error)}`, false);
    });
    if (TOKEN.test(text.trim())) return text.trim();
    // It may be empty for a moment while it is written.
    throw new KafkaFailure(`${path} should hold a token and nothing else`, text === '');
  };
}

/** The client credentials grant of RFC 6749. A token serves for half of its life, as a session ends when it does. */
export function tokensFrom(client: OAuthClient): TokenSource {
  let latest: { token: string; renewAt: number } | undefined;
  return async () => {
    if (!latest || Date.now() >= latest.renewAt) {
      const { access_token, expires_in } = await askForToken(client);
      latest = { token: access_token, renewAt: Date.now() + (expires_in * 1000) / 2 };
    }
    return latest.token;
  };
}

async function askForToken(client: OAuthClient): Promise<z.output<typeof grant>> {
  const { status, answer } = await post(client);
  const granted = grant.safeParse(answer).data;
  if (status === 200 && granted) return granted;
  const said = withoutSecrets(refusal.safeParse(answer).data?.error ?? '', [client.secret]);
  const advice = isPassing(status) ? '' : '; check token_url, username, password and scope';
  const cause = `${client.url.origin} gave no token: status ${status} ${said}`.trim();
  throw new KafkaFailure(cause + advice, isPassing(status));
}

async function post({ url, id, secret, scope }: OAuthClient): Promise<{ status: number; answer: unknown }> {
  const { openDispatcher } = await import('../web/dispatcher.js');
  const dispatcher = openDispatcher(TIMEOUT_MS, MAX_ANSWER_BYTES);
  const login = Buffer.from([id, secret].map(encodeURIComponent).join(':')).toString('base64');
  try {
    const { statusCode, body } = await dispatcher.request({
      origin: url.origin,
      path: url.pathname + url.search,
      method: 'POST',
      headers: { authorization: `Basic ${login}`, 'content-type': 'application/x-www-form-urlencoded' },
      body: new URLSearchParams({ grant_type: 'client_credentials', ...(scope && { scope }) }).toString(),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    return { status: statusCode, answer: await body.json().catch(() => undefined) };
  } catch (error) {
    throw new KafkaFailure(`no token from ${url.origin}: ${causeOf(error)}`, true);
  } finally {
    await dispatcher.destroy();
  }
}
