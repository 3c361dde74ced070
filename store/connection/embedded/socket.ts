import { once } from 'node:events';
import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { createServer, request as httpRequest, type IncomingMessage, type ServerResponse } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { causeOf, WeirError } from '../../../base/errors.js';
import { QueryError } from '../connection.js';
import { HolderGoneError, type Performer, type Request } from './request.js';

export const SOCKET = 'weir.sock';
/** A socket's path can't be much longer than this. */
const MAX_PATH_BYTES = 100;
/** How long a holder that is done lets other processes' statements finish. */
const LINGER_MS = 1000;
const [REFUSED, GOING] = [400, 503];

/** Lets the owner's other processes use the engine. The caller holds the store's lock. Gives the way to stop. */
export async function serveSocket(data: string, engine: Performer): Promise<() => Promise<void>> {
  const path = join(data, SOCKET);
  const server = createServer({ requestTimeout: 0 }, (request, response) => void answer(engine, request, response));
  try {
    rmSync(path, { force: true });
    // The socket is owner-only from its first moment: listening binds it synchronously.
    const mask = process.umask(0o177);
    try {
      withShortPath(data, (short) => server.listen(short));
    } finally {
      process.umask(mask);
    }
    await once(server, 'listening');
  } catch (error) {
    throw new WeirError(`can't create ${path}: ${causeOf(error)}`);
  }
  return async () => {
    const cut = setTimeout(() => server.closeAllConnections(), LINGER_MS);
    await new Promise((closed) => server.close(closed));
    clearTimeout(cut);
    rmSync(path, { force: true });
  };
}

/** A request is a line of JSON, followed by an insert's rows. A GET is a ping. */
async function answer(engine: Performer, incoming: IncomingMessage, response: ServerResponse): Promise<void> {
  if (incoming.method === 'GET') return void response.end();
  const gone = new AbortController();
  response.on('close', () => gone.abort());
  try {
    const body = await buffer(incoming);
    const split = body.indexOf('\n');
    const request = { ...(JSON.parse(body.toString('utf8', 0, split)) as Request), body: body.subarray(split + 1) };
    response.end(await engine.perform(request, gone.signal));
  } catch (error) {
    response.statusCode = error instanceof HolderGoneError ? GOING : REFUSED;
    response.end(JSON.stringify({ message: causeOf(error), code: (error as QueryError).code }));
  }
}

export function socketClient(data: string): Performer {
  return {
    async perform(request, signal) {
      let isConnected = false;
      let status: number | undefined;
      let body: Buffer;
      try {
        const outgoing = withShortPath(data, (socketPath) =>
          httpRequest({ socketPath, method: 'POST', agent: false, signal }),
        );
        outgoing.on('socket', (socket) => socket.on('connect', () => (isConnected = true)));
        // An error after the answer has begun surfaces while its body is read.
        outgoing.on('error', () => undefined);
        outgoing.write(`${JSON.stringify({ ...request, body: undefined })}\n`);
        outgoing.end(request.kind === 'insert' ? request.body : undefined);
        const [response] = (await once(outgoing, 'response')) as [IncomingMessage];
        status = response.statusCode;
        body = await buffer(response);
      } catch {
        signal?.throwIfAborted();
        throw new HolderGoneError(isConnected);
      }
      if (status === GOING) throw new HolderGoneError(true);
      if (status !== REFUSED) return body;
      const { message, code } = JSON.parse(body.toString()) as { message: string; code?: number };
      throw new QueryError(message, code);
    },
  };
}

/** False if the holder stays silent for `ms`. One that is gone is not silent: the request that waits finds that out. */
export function pingHolder(data: string, ms: number): Promise<boolean> {
  return new Promise((resolve) => {
    const signal = AbortSignal.timeout(ms);
    withShortPath(data, (socketPath) => httpRequest({ socketPath, agent: false, signal }))
      .on('socket', (socket) => socket.unref())
      .on('response', (response) => resolve(Boolean(response.resume())))
      .on('error', () => resolve(!signal.aborted))
      .end();
  });
}

/** Binding and connecting are synchronous, so a deep folder needs its short link only for the length of the call. */
export function withShortPath<Result>(data: string, use: (path: string) => Result): Result {
  if (Buffer.byteLength(join(data, SOCKET)) <= MAX_PATH_BYTES) return use(join(data, SOCKET));
  const folder = mkdtempSync(join(tmpdir(), 'weir-'));
  try {
    symlinkSync(data, join(folder, 'd'));
    return use(join(folder, 'd', SOCKET));
  } finally {
    rmSync(folder, { recursive: true });
  }
}
