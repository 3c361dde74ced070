import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import { insertRows, selectRows, type Connection } from '../connection/connection.js';
import { refreshChanged } from '../torrents/totals.js';
import { countAnnounces } from './counts.js';
import { noteOriginDays } from './origins.js';

/** A writer notes itself again before a write once its note is this old. */
const RENEW_MS = 60_000;
/** So one whose note is this old has ended, or will note itself before it writes. */
const ABANDONED_MS = 600_000;

interface Note {
  run: string;
  since: number;
  noted: number;
}

/** Brings all that is derived from the rows written from `since` on up to date. It is safe to repeat. */
export async function settle(connection: Connection, since: number): Promise<void> {
  await noteOriginDays(connection, since);
  await countAnnounces(connection, since);
  await refreshChanged(connection, since);
}

/** Settles what other writers have left: those that are long silent, or `all`, since one may just have been killed. */
export async function settleOthers(connection: Connection, which: 'all' | 'abandoned'): Promise<void> {
  const sql = 'SELECT run, since, noted FROM _writers FINAL WHERE NOT is_settled';
  const notes = await selectRows<Note>(connection, { sql });
  const abandoned = notes.filter(({ noted }) => Math.abs(Date.now() - noted) > ABANDONED_MS);
  const due = which === 'all' ? notes : abandoned;
  if (due.length > 0) await settle(connection, Math.min(...due.map(({ since }) => since)));
  // Only just above the note that was read, so that a newer one of that writer stays.
  for (const note of abandoned) await writeNote(connection, { ...note, noted: note.noted + 1 }, true);
}

function writeNote(connection: Connection, { run, since, noted }: Note, isSettled: boolean): Promise<void> {
  return insertRows(connection, '_writers', ['run', 'since', 'noted', 'is_settled'], [[run, since, noted, isSettled]]);
}

/**
 * Keeps the totals up with one writer's rows. Before it writes, it notes in the store from when on rows may be
 * unsettled, so that after a kill another writer can finish its work.
 */
export class Settler {
  private readonly run = randomUUID();
  private readonly unsettled = new Set<{ written: number; hasEnded: boolean }>();
  private readonly settling = pLimit(1);
  private readonly noting = pLimit(1);
  private open: Note | undefined;
  private lastNoted = 0;

  constructor(private readonly connection: Connection) {}

  /** `write` gets the value for its rows' `written`. */
  async track(write: (written: number) => Promise<void>): Promise<void> {
    const entry = { written: Date.now(), hasEnded: false };
    this.unsettled.add(entry);
    try {
      await this.noting(async () => {
        const { since = Infinity, noted = 0 } = this.open ?? {};
        if (entry.written < since || Math.abs(entry.written - noted) > RENEW_MS) await this.note(false);
      });
      await write(entry.written);
    } finally {
      entry.hasEnded = true;
    }
  }

  /** Settles the writes that have ended. */
  settle(): Promise<void> {
    return this.settling(async () => {
      const ended = [...this.unsettled].filter(({ hasEnded }) => hasEnded);
      if (ended.length > 0) await settle(this.connection, earliest(ended));
      for (const entry of ended) this.unsettled.delete(entry);
    });
  }

  /** The same for a writer that may write no more. */
  async finish(): Promise<void> {
    await this.settle();
    await this.noting(async () => {
      if (this.open && this.unsettled.size === 0) await this.note(true);
    });
  }

  private async note(isSettled: boolean): Promise<void> {
    this.lastNoted = Math.max(Date.now(), this.lastNoted + 2);
    const note = { run: this.run, since: earliest([...this.unsettled]), noted: this.lastNoted };
    this.open = undefined;
    await writeNote(this.connection, note, isSettled);
    if (!isSettled) this.open = note;
  }
}

function earliest(entries: readonly { written: number }[]): number {
  return entries.reduce((least, { written }) => Math.min(least, written), Date.now());
}
