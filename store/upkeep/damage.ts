import { selectRows, type Connection } from '../connection/connection.js';

/** A part that ClickHouse could not read, and has moved to its table's `detached` folder. */
export interface BrokenPart {
  table: string;
  name: string;
  bytes: number;
  path: string;
  /** `weir doctor --repair` has derived again what it could. */
  isMended: 0 | 1;
}

/** A part that a repair detached has no reason in its name, and is known only by its row in `_mended_parts`. */
export function brokenParts(connection: Connection): Promise<BrokenPart[]> {
  return selectRows<BrokenPart>(connection, {
    sql: `SELECT table, name, bytes_on_disk AS bytes, path,
            (table, name) IN (SELECT table, name FROM _mended_parts) AS isMended
          FROM system.detached_parts WHERE database = currentDatabase() AND (startsWith(reason, 'broken') OR isMended)
          ORDER BY table, name`,
  });
}

/** Such as `3 broken parts (2 of _search, 1 of _seen)`. */
export function describeParts(parts: readonly Pick<BrokenPart, 'table'>[]): string {
  const counts = new Map<string, number>();
  for (const { table } of parts) counts.set(table, (counts.get(table) ?? 0) + 1);
  const tables = [...counts].map(([table, count]) => `${count} of ${table}`).join(', ');
  return `${parts.length} broken part${parts.length === 1 ? '' : 's'} (${tables})`;
}
