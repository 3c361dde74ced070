import { insertRows, selectRows, type Connection } from '../connection/connection.js';
import { createStatement, type Table } from '../schema/table.js';

/** Only a store that has taken a copy has it. */
const copying: Table = {
  name: '_copying',
  holds: 'local',
  columns: { source: 'String', table: 'String', state: 'String', reached: 'String', rows: 'UInt64', noted: 'UInt64' },
  engine: 'ReplacingMergeTree(noted)',
  key: ['source', 'table'],
};

export interface Reached<Place> {
  place: Place | undefined;
  rows: number;
}

/** How far a copy has come. It is kept beside the copied rows, so that it can't outlive them. */
export class CopyProgress {
  private noted = 0;

  private constructor(
    private readonly to: Connection,
    private readonly source: string,
  ) {}

  /** `source` tells the store that is copied from any other. */
  static async open(to: Connection, source: string): Promise<CopyProgress> {
    await to.execute({ sql: createStatement(copying) });
    return new CopyProgress(to, source);
  }

  /** `state` sums the source's table up. If that has changed, new rows may lie anywhere, and the table starts afresh. */
  async of<Place>(table: string, state: string): Promise<Reached<Place>> {
    const [note] = await selectRows<{ reached: string; rows: number }>(this.to, {
      sql: `SELECT reached, rows FROM _copying FINAL
            WHERE source = {source:String} AND table = {table:String} AND state = {state:String}`,
      params: { source: this.source, table, state },
    });
    return { place: note && (JSON.parse(note.reached) as Place), rows: note?.rows ?? 0 };
  }

  note<Place>(table: string, state: string, { place, rows }: Reached<Place>): Promise<void> {
    this.noted = Math.max(Date.now(), this.noted + 1);
    const row = [this.source, table, state, JSON.stringify(place), rows, this.noted];
    return insertRows(this.to, copying.name, Object.keys(copying.columns), [row]);
  }

  /** The next copy starts from the beginning. */
  finish(): Promise<void> {
    const sql = 'ALTER TABLE _copying DELETE WHERE source = {source:String} SETTINGS mutations_sync = 1';
    return this.to.execute({ sql, params: { source: this.source } });
  }
}
