import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const cleanUps = [];

/** Runs when the test file ends, last registered first. */
export function atEnd(action) {
  cleanUps.push(action);
}

export async function cleanUp() {
  for (const action of cleanUps.splice(0).reverse()) await action();
}

/** An empty folder that lasts as long as the test file. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'weir-test-'));
  atEnd(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}
