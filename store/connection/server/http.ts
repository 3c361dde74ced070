// ClickHouse's own client hides the HTTP status, which is all that a proxy in front of the server has to say.

import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import type { ServerAddress } from './address.js';

export type Settings = Record<string, string | number>;

export interface Post {
  /** The URL's parameters. */
  search: Settings;
  body: string | Buffer;
  /** The longest silence. Without it the server may take any time. */
  timeoutMs?: number | undefined;
  signal?: AbortSignal | undefined;
}

/** An answer with any status but 200, from ClickHouse or from what stands in front of it. */
export class HttpError extends Error {
  constructor(
    readonly status: number,
    readonly body: string,
  ) {
    super(`HTTP ${status} ${http.STATUS_CODES[status] ?? ''}`.trim());
  }
}

const CONNECT_TIMEOUT_MS = 10_000;
/** Below the time after which a server closes an idle socket, so that no request goes into one that is closing. */
const IDLE_MS = 2500;
const MAX_SOCKETS = 10;
const MAX_ERROR_CHARACTERS = 2 ** 20;

/** Sockets to one server. */
export class HttpClient {
  private readonly protocol: typeof http | typeof https;
  private readonly agent: http.Agent;

  constructor(
    private readonly address: ServerAddress,
    { keepAlive = true } = {},
  ) {
    this.protocol = address.origin.startsWith('https:') ? https : http;
    this.agent = new this.protocol.Agent({ keepAlive, maxSockets: MAX_SOCKETS, timeout: IDLE_MS });
  }

  async post({ search, body, timeoutMs = 0, signal }: Post): Promise<http.IncomingMessage> {
    const { origin, username, password } = this.address;
    const url = `${origin}/?${new URLSearchParams(search as Record<string, string>).toString()}`;
    const [auth, headers] = [`${username}:${password}`, { 'user-agent': 'weir' }];
    const request = this.protocol.request(url, { method: 'POST', agent: this.agent, auth, headers, signal });
    request.on('socket', (socket) => {
      const limit = (ms: number): void => void socket.setTimeout(ms);
      limit(socket.connecting ? CONNECT_TIMEOUT_MS : timeoutMs);
      if (socket.connecting) socket.once('connect', () => limit(timeoutMs));
    });
    request.on('timeout', () => request.destroy(new Error('no answer in time')));
    // An error that comes after the answer has begun is raised by the answer too.
    request.on('error', () => undefined);
    const [response] = (await once(request.end(body), 'response')) as [http.IncomingMessage];
    if (response.statusCode === 200) return response;
    let text = '';
    for await (const chunk of response.setEncoding('utf8')) if ((text += chunk).length > MAX_ERROR_CHARACTERS) break;
    throw new HttpError(response.statusCode ?? 0, text);
  }

  close(): void {
    this.agent.destroy();
  }
}
