import { once } from 'node:events';
import { mkdir, rm } from 'node:fs/promises';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { every } from '../../base/clock.js';
import { causeOf } from '../../base/errors.js';
import type { Run } from '../../engine/run.js';
import type { WeirEvent } from '../../events/index.js';
import { withShortPath } from '../../store/connection/embedded/socket.js';
import { shownJson } from './shown.js';
import { newSocketFolder, removeDeadSockets, runsFolder } from './sockets.js';

const MOST_TAPS = 8;
const MOST_PER_SECOND = 1000;
const TICK_MS = 100;
/** Of lines that a tap has yet to read. Past it, that tap is shown no more until it has caught up. */
const MOST_UNREAD_BYTES = 2 ** 20;
const TIDY_MS = 2000;

/** One `weir tap`. An event that is not shown costs its run one comparison: the allowance comes from a timer. */
class Tap {
  private allowance: number;

  constructor(
    readonly stream: string,
    private readonly perSecond: number,
    readonly response: ServerResponse,
  ) {
    this.allowance = Math.max(1, perSecond);
  }

  tick(): void {
    this.allowance = Math.min(Math.max(1, this.perSecond), this.allowance + (this.perSecond * TICK_MS) / 1000);
  }

  offer(event: WeirEvent): void {
    if (this.allowance < 1) return;
    this.allowance--;
    if (this.response.writableLength > MOST_UNREAD_BYTES) return;
    try {
      this.response.write(`${shownJson(event)}\n`);
    } catch (error) {
      // A plug-in's event may have no JSON form, and looking at it must not make it fail.
      this.response.write(`${JSON.stringify({ type: event?.type, not_shown: causeOf(error) })}\n`);
    }
  }
}

/** Answers `GET /` with the names of the run's streams, and `GET /?stream=NAME&rate=N` with a sample of one. */
class TapServer {
  private readonly taps = new Set<Tap>();
  private readonly server: Server = createServer((request, response) => this.answer(request, response));
  private readonly folder: string;

  constructor(private readonly run: Run) {
    this.folder = newSocketFolder(run.settings.data, run.settings.name);
  }

  /** Never fails, and makes no data folder: a run does its work without a tap. */
  async listen(): Promise<this> {
    const { data } = this.run.settings;
    try {
      await mkdir(runsFolder(data), { mode: 0o700 }).catch(() => undefined);
      await mkdir(this.folder, { mode: 0o700 });
      withShortPath(this.folder, (path) => this.server.listen(path));
      await once(this.server, 'listening');
      removeDeadSockets(data, AbortSignal.timeout(TIDY_MS)).catch(() => undefined);
    } catch {
      await this.close();
    }
    return this;
  }

  async close(): Promise<void> {
    for (const { response } of this.taps) response.end(() => response.socket?.destroy());
    this.server.close();
    // A tap that has stopped reading must not keep the process alive.
    for (const { response } of this.taps) response.socket?.unref();
    await rm(this.folder, { recursive: true, force: true }).catch(() => undefined);
  }

  private answer(request: IncomingMessage, response: ServerResponse): void {
    const { streams, clock } = this.run;
    const query = new URLSearchParams(request.url?.split('?')[1]);
    const stream = query.get('stream');
    if (stream === null) return void response.end(JSON.stringify([...streams.keys()]));
    if (this.taps.size >= MOST_TAPS)
      return void response.writeHead(429).end(`a run takes up to ${MOST_TAPS} taps at once`);
    const tap = new Tap(stream, Math.min(Number(query.get('rate')) || 1, MOST_PER_SECOND), response);
    const stopTicking = every(clock, TICK_MS, () => tap.tick());
    this.taps.add(tap);
    this.connect(stream);
    response.flushHeaders();
    response.on('close', () => {
      stopTicking();
      this.taps.delete(tap);
      this.connect(stream);
    });
  }

  private connect(stream: string): void {
    const end = this.run.streams.get(stream);
    const taps = [...this.taps].filter((tap) => tap.stream === stream);
    const offer = (event: WeirEvent): void => {
      for (const tap of taps) tap.offer(event);
    };
    if (end) end.onlooker = taps.length > 0 ? offer : undefined;
  }
}

/** Lets `weir tap` look at the run's streams until it ends. */
export async function serveTaps(run: Run): Promise<void> {
  await run.use<TapServer>({ open: () => new TapServer(run).listen(), close: (server) => server.close() });
}
