import type { Log } from '../../../base/log.js';
import { QueryError, quoteName, selectRows, type Connection } from '../connection.js';
import { DURABLE_SETTINGS } from '../durability.js';
import { SETTING_CONSTRAINT_VIOLATION } from './pinned-settings.js';

/** READONLY and ACCESS_DENIED, and a setting that the user's profile pins. */
const NO_RIGHT_CODES = new Set([164, 497, SETTING_CONSTRAINT_VIOLATION]);

/**
 * Gives a server's tables the settings that survive a power cut. The database may hold other people's tables, so this
 * touches only those whose names start with `_` and those that Weir inserts into.
 */
export class DurableTables {
  private readonly covered = new Set<string>();
  /** Settings that the profile pins. Each new table would otherwise have them tried again on all tables. */
  private readonly pinned = new Set<string>();
  private hasWarned = false;

  constructor(
    private readonly connection: Connection,
    private readonly log: Log,
  ) {}

  async beforeInsert(table: string): Promise<void> {
    if (!this.covered.has(table)) await this.cover(table);
  }

  /** A migration may fill a table with `INSERT … SELECT` as soon as it has created it. */
  async afterStatement(sql: string): Promise<void> {
    if (!/^\s*CREATE (OR REPLACE )?TABLE/i.test(sql)) return;
    this.covered.clear();
    await this.cover();
  }

  private async cover(written = ''): Promise<void> {
    const tables = await selectRows<{ name: string; engine: string }>(this.connection, {
      sql: `SELECT name, engine_full AS engine FROM system.tables
            WHERE database = currentDatabase() AND endsWith(system.tables.engine, 'MergeTree')
              AND (startsWith(name, '_') OR name = {written:String})`,
      params: { written: written.replaceAll('`', '') },
    });
    const wanted = await this.missingFromDefaults();
    for (const { name, engine } of tables) {
      // A value that the table states is its owner's choice.
      const missing = wanted.filter(([setting]) => !this.pinned.has(setting) && !engine.includes(` ${setting} = `));
      if (missing.length > 0) await this.alter(name, missing);
      this.covered.add(name);
    }
    this.covered.add(written);
  }

  private async missingFromDefaults(): Promise<[string, number][]> {
    const defaults = await selectRows<{ name: string; value: string }>(this.connection, {
      sql: 'SELECT name, value FROM system.merge_tree_settings WHERE name IN {names:Array(String)}',
      params: { names: Object.keys(DURABLE_SETTINGS) },
    }).catch((error: unknown) => {
      if (isRefused(error)) return [];
      throw error;
    });
    const values = new Map(defaults.map(({ name, value }) => [name, Number(value)]));
    return Object.entries(DURABLE_SETTINGS).filter(([name, value]) => (values.get(name) ?? 0) < value);
  }

  private async alter(table: string, settings: readonly [string, number][]): Promise<void> {
    const changes = settings.map(([name, value]) => `${name} = ${value}`).join(', ');
    try {
      await this.connection.execute({ sql: `ALTER TABLE ${quoteName(table)} MODIFY SETTING ${changes}` });
    } catch (error) {
      if (!isRefused(error)) throw error;
      const isPinned = (error as QueryError).code === SETTING_CONSTRAINT_VIOLATION;
      if (isPinned && settings.length > 1) {
        for (const setting of settings) await this.alter(table, [setting]);
        return;
      }
      if (isPinned) for (const [name] of settings) this.pinned.add(name);
      if (this.hasWarned) return;
      this.hasWarned = true;
      this.log.warn(
        `a power cut on the server can lose rows of ${table}, since this user may not change its settings. ` +
          `Allow it, with ALTER SETTINGS and in its profile, or put these in the server's merge_tree section: ${changes}`,
      );
    }
  }
}

function isRefused(error: unknown): boolean {
  return error instanceof QueryError && NO_RIGHT_CODES.has(error.code ?? 0);
}
