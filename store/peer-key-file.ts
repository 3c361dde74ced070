import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { causeOf, WeirError } from '../base/errors.js';
import { writeWhole } from '../base/files.js';
import { takeLock } from '../base/lock.js';
import type { Log } from '../base/log.js';
import { refuseForeignFolder } from '../base/ownership.js';

export const SHORTEST_KEY = 16;
const LOCK_RETRY_MS = 20;
const LOCK_TRIES = 500;

export function peerKeyPath(data: string): string {
  return join(data, 'peer-key');
}

/** Gives nothing if there is no file, and '' for one that a power cut left empty or full of zeros. */
export async function readPeerKey(data: string): Promise<string | undefined> {
  const text = await readFile(peerKeyPath(data), 'utf8').catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT') throw new WeirError(`can't use ${peerKeyPath(data)}: ${causeOf(error)}`);
  });
  return text === undefined ? undefined : /^[\0\s]*$/.test(text) ? '' : text.trim();
}

/** The data folder's secret. A missing or empty one is made anew. */
export async function loadPeerKey(data: string, log: Log): Promise<string> {
  const path = peerKeyPath(data);
  for (let tries = 0; tries < LOCK_TRIES; tries++) {
    const key = (await readPeerKey(data)) || (await createPeerKey(data, log));
    if (key && key.length < SHORTEST_KEY) {
      log.warn(`${path} has under ${SHORTEST_KEY} characters, so it can be guessed. Delete it to get a new key.`);
    }
    if (key) return key;
    await sleep(LOCK_RETRY_MS);
  }
  throw new WeirError(`can't use ${path}: another process began to create it, and hasn't finished`);
}

/** Gives nothing while another process does the same, since the two must end up with one key. */
async function createPeerKey(data: string, log: Log): Promise<string | undefined> {
  const path = peerKeyPath(data);
  refuseForeignFolder(data);
  const unlock = takeLock(join(data, 'locks', 'peer-key'));
  if (!unlock) return undefined;
  try {
    const found = await readPeerKey(data);
    if (found) return found;
    const fresh = randomBytes(16).toString('hex');
    await writeWhole(path, fresh).catch((error: unknown) => {
      throw new WeirError(`can't use ${path}: ${causeOf(error)}`);
    });
    if (found === '') log.warn(`${path} was empty, and now has a new key. Peers seen before will count as new ones.`);
    return fresh;
  } finally {
    unlock();
  }
}
