import type { IncomingMessage } from 'node:http';
import { json, text } from 'node:stream/consumers';
import { z } from 'zod';
import { causeOf, UsageError, WeirError } from '../base/errors.js';
import { printable } from '../base/log.js';
import { matchName, unknownName } from '../base/names.js';
import { rate } from '../base/quantities.js';
import { linesOf } from '../protocols/input/lines.js';
import { ask, tapSockets, type TapSocket } from '../services/tap/sockets.js';
import { parseTyped, wholeNumber } from '../store/search/filters.js';
import { print } from './print-rows.js';
import { runNameOf } from './run-name.js';

interface TapArguments {
  data: string;
  pipeline: string;
  stream: string | undefined;
  rate: string;
  limit: string | undefined;
}

const ANSWER_MS = 20_000;
const flags = z.object({
  rate: z
    .preprocess((given) => String(given).replace(/^[\d.]+$/, '$&/s'), rate)
    .refine((n) => n <= 1000, 'expected at most 1000/s'),
  limit: wholeNumber(1, 2 ** 31).optional(),
});

export async function tap({ data, pipeline, stream, ...typed }: TapArguments): Promise<void> {
  const { rate, limit = Infinity } = parseTyped(flags, { rate: typed.rate, limit: typed.limit }, (flag) => `--${flag}`);
  const { socket, streams } = await findRun(data, pipeline);
  const chosen = stream === undefined ? (streams.length === 1 ? streams[0] : undefined) : matchName(stream, streams);
  if (chosen === undefined) {
    throw new UsageError(stream ? unknownName('stream', stream, streams) : `name a stream: ${streams.join(', ')}`);
  }
  const leaving = new AbortController();
  const answer = await ask(
    socket,
    `/?${new URLSearchParams({ stream: chosen, rate: String(rate) }).toString()}`,
    leaving.signal,
  );
  if (answer?.statusCode !== 200) throw new WeirError(answer ? await text(answer) : `${socket.name} has just ended`);
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => leaving.abort());
  console.error('%s', printable(`showing up to ${typed.rate} of the events in ${chosen}`));
  try {
    await print(sample(answer, limit, socket.name));
  } catch (error) {
    if (error instanceof WeirError) throw error;
    if (!leaving.signal.aborted) throw new WeirError(`${socket.name} broke off without ending its streams`);
  }
}

async function* sample(answer: IncomingMessage, limit: number, name: string): AsyncIterable<string> {
  for await (const lines of linesOf(answer)) {
    yield lines
      .slice(0, limit)
      .map((line) => `${printable(String(line))}\n`)
      .join('');
    if ((limit -= lines.length) <= 0) return;
  }
  console.error('%s', `${name} has ended`);
}

async function findRun(data: string, pipeline: string): Promise<{ socket: TapSocket; streams: string[] }> {
  const signal = AbortSignal.timeout(ANSWER_MS);
  const running: string[] = [];
  try {
    const sockets = await tapSockets(data);
    const name = runNameOf(
      pipeline,
      sockets.map(({ name }) => name),
    );
    const wanted = sockets.filter((socket) => socket.name === name);
    for (const socket of new Set([...wanted, ...sockets])) {
      const answer = await ask(socket, '/', signal);
      const streams = answer && ((await json(answer)) as string[]);
      if (streams && socket.name === name) return { socket, streams };
      if (streams) running.push(socket.name);
    }
  } catch (error) {
    throw new WeirError(`can't reach the runs in ${data}: ${signal.aborted ? 'one does not answer' : causeOf(error)}`);
  }
  throw new WeirError(
    `"${pipeline}" is not running in ${data}; ${running.length ? `running: ${running.join(', ')}` : 'nothing is'}`,
  );
}
