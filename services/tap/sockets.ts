import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdir, rm, stat } from 'node:fs/promises';
import { get, type IncomingMessage } from 'node:http';
import { join, resolve } from 'node:path';
import { withShortPath } from '../../store/connection/embedded/socket.js';

/** The run's name, and when it began. Two imports may run at once under one name. */
const FOLDER = /^(.+)\.(\d+)-[0-9a-f]{4}\.tap$/;
/** A younger folder's socket may not be listening yet. */
const STARTING_MS = 10_000;

export interface TapSocket {
  name: string;
  /** Private to its owner, and so is the socket in it. */
  folder: string;
}

export const runsFolder = (data: string): string => resolve(data, 'runs');

export function newSocketFolder(data: string, name: string): string {
  return join(runsFolder(data), `${name}.${Date.now()}-${randomBytes(2).toString('hex')}.tap`);
}

/** Oldest first for each name. Those of killed runs are among them. */
export async function tapSockets(data: string): Promise<TapSocket[]> {
  const entries = await readdir(runsFolder(data)).catch((error: NodeJS.ErrnoException) =>
    error.code === 'ENOENT' ? [] : Promise.reject(error),
  );
  return entries.sort().flatMap((entry) => {
    const name = FOLDER.exec(entry)?.[1];
    return name ? { name, folder: join(runsFolder(data), entry) } : [];
  });
}

/** Gives nothing if its run has ended. */
export async function ask(
  { folder }: TapSocket,
  path: string,
  signal: AbortSignal,
): Promise<IncomingMessage | undefined> {
  const request = withShortPath(folder, (socketPath) => get({ socketPath, path, agent: false, signal }));
  // An error after the answer has begun surfaces while its body is read.
  request.on('error', () => undefined);
  try {
    return ((await once(request, 'response')) as [IncomingMessage])[0];
  } catch (error) {
    if (['ENOENT', 'ECONNREFUSED', 'ECONNRESET'].includes((error as NodeJS.ErrnoException).code ?? ''))
      return undefined;
    throw error;
  }
}

export async function removeDeadSockets(data: string, signal: AbortSignal): Promise<void> {
  for (const socket of await tapSockets(data)) {
    if (Date.now() - (await stat(socket.folder)).mtimeMs < STARTING_MS) continue;
    const answer = await ask(socket, '/', signal);
    if (answer) answer.destroy();
    else await rm(socket.folder, { recursive: true, force: true });
  }
}
