import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { WeirError } from '../../base/errors.js';

/** This file is in a data folder for as long as a restore fills it. */
export const RESTORE_MARKER = 'restore-unfinished';

/** A command that only reads was pointed at a place without a store, most likely by a typing mistake. */
export class NoStoreError extends WeirError {
  constructor(place: string, flag: '--data' | '--clickhouse') {
    super(`there is no store in ${place}. Check ${flag}; running a pipeline or "weir import" creates one`);
  }
}

export function hasStore(data: string): boolean {
  return existsSync(join(data, 'store'));
}

/** An empty folder was made for the purpose, and one with locks is where a pipeline runs. Others are someone else's. */
export function isDataFolder(data: string): boolean {
  if (!statSync(data, { throwIfNoEntry: false })?.isDirectory()) return false;
  const names = readdirSync(data);
  return names.length === 0 || ['store', 'locks', 'peer-key'].some((name) => names.includes(name));
}

export function unfinishedRestore(data: string): WeirError {
  return new WeirError(
    `${data} holds only part of a backup: "weir restore" is still at work there, or was cut short. ` +
      'Let it finish, or restore again.',
  );
}
