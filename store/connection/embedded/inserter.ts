import { randomUUID } from 'node:crypto';
import { open, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Session } from 'chdb';
import { bind, insertSettings } from '../connection.js';
import type { Insert } from './request.js';

/**
 * Inserts by `INSERT … SELECT` from a file. Every other form of INSERT makes chdb read the process's standard input
 * as further rows, which would eat a capture piped to `weir replay -`.
 */
export class Inserter {
  private readonly structures = new Map<string, string>();

  constructor(private readonly folder: string) {}

  async insert(session: Session, { table, columns, format, body }: Insert): Promise<void> {
    const structure = await this.structureOf(session, table, columns);
    const path = join(this.folder, `rows-${randomUUID()}`);
    const file = await open(path, 'wx+', 0o600);
    try {
      // Without a name the file can't outlive a kill, and no * or { in the folder's name is taken for a pattern.
      await rm(path);
      for (let done = 0; done < body.length;)
        done += (await file.write(body, done, body.length - done, done)).bytesWritten;
      const rows = bind({ sql: `file('/dev/fd/${file.fd}', ${format}, {structure:String})`, params: { structure } });
      await session.queryAsync(
        `INSERT INTO ${table} (${columns.join(', ')}) ${insertSettings(format)} SELECT * FROM ${rows}`,
      );
    } finally {
      await file.close();
    }
  }

  private async structureOf(session: Session, table: string, columns: readonly string[]): Promise<string> {
    const key = `${table} ${columns.join()}`;
    let structure = this.structures.get(key);
    if (structure === undefined) {
      const result = await session.queryAsync(`DESCRIBE (SELECT ${columns.join(', ')} FROM ${table})`, {
        format: 'JSONCompact',
      });
      structure = result
        .json<{ data: string[][] }>()
        .data.map(([name, type]) => `\`${name}\` ${type}`)
        .join(', ');
      // A plug-in in another process may migrate its table.
      if (!table.startsWith('_own_')) this.structures.set(key, structure);
    }
    return structure;
  }
}
