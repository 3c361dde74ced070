import { chmod, stat } from 'node:fs/promises';
import { diskSpaceIn } from '../../connection/embedded/disk-space.js';
import { loadPeerKey, peerKeyPath, readPeerKey, SHORTEST_KEY } from '../../peer-key-file.js';
import type { Finding } from './finding.js';

const OPEN_TO_OTHERS = 0o077;

export function checkDiskSpace(data: string): Finding[] {
  const { free, reserve } = diskSpaceIn(data);
  if (free >= reserve) return [];
  const problem = `the disk of ${data} is full, with ${free.toLocaleString('en')} bytes free, so nothing can be stored`;
  return [{ problem, advice: 'Free some space on it, and set max_size well below its size.' }];
}

/** A folder without a key is in order: the first run that hashes an address makes one. */
export async function checkPeerKey(data: string): Promise<Finding[]> {
  const [path, key] = [peerKeyPath(data), await readPeerKey(data)];
  if (key === undefined) return [];
  if (key === '') {
    const repair = async (): Promise<string> => {
      await loadPeerKey(data, { info: () => undefined, warn: () => undefined });
      return 'it has a new key, so peers seen before will count as new ones';
    };
    return [{ problem: `${path} is empty`, repair }];
  }
  const findings: Finding[] = [];
  if (key.length < SHORTEST_KEY) {
    const problem = `${path} has under ${SHORTEST_KEY} characters, so it can be guessed`;
    findings.push({ problem, advice: 'Delete it to get a new key.' });
  }
  // Windows has no such modes.
  if (process.platform !== 'win32' && (await isOpenToOthers(path)) && (await isOpenToOthers(data))) {
    const repair = (): Promise<string> => chmod(path, 0o600).then(() => 'only its owner can now');
    findings.push({ problem: `other users can read ${path}`, repair });
  }
  return findings;
}

async function isOpenToOthers(path: string): Promise<boolean> {
  return ((await stat(path)).mode & OPEN_TO_OTHERS) !== 0;
}
