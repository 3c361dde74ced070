import { QueryError } from '../connection.js';

export const SETTING_CONSTRAINT_VIOLATION = 452;

/** Runs a statement. A table's settings only tune it, so one that the user's profile pins is left to the server. */
export async function withoutPinned(sql: string, run: (sql: string) => Promise<unknown>): Promise<void> {
  try {
    await run(sql);
  } catch (error) {
    if (!(error instanceof QueryError && error.code === SETTING_CONSTRAINT_VIOLATION)) throw error;
    const pinned = /Setting (?:merge_tree_)?(\w+)/.exec(error.message)?.[1];
    const [, start, list = '', end] =
      /^(\s*CREATE TABLE .*) SETTINGS (\w+ = \w+(?:, \w+ = \w+)*)(.*)$/s.exec(sql) ?? [];
    const kept = list.split(', ').filter((setting) => !setting.startsWith(`${pinned} =`));
    if (kept.join(', ') === list) throw error;
    await withoutPinned(`${start}${kept.length > 0 ? ` SETTINGS ${kept.join(', ')}` : ''}${end}`, run);
  }
}
