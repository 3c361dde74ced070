// What the SQL port and the /sql page share: who may send a query, how long it may be, and its turn.

import { resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import { HTTPException } from 'hono/http-exception';
import pLimit from 'p-limit';
import type { Connection } from '../store/connection/connection.js';
import { Guest, type GuestQuery } from '../store/connection/guest/guest.js';
import type { StoreLocation } from '../store/open.js';
import { LIMITS, tooManyWaiting } from './limits.js';
import { whileResponding } from './responding.js';

/** ClickHouse's own default. */
const MAX_QUERY_BYTES = 256 * 1024;
/** A client that stops reading its result loses its connection, and so its turn. */
const STALLED_MS = 30_000;

type Visit = Pick<Context<{ Bindings: HttpBindings }>, 'req' | 'env'>;

export class GuestQueries {
  readonly guest: Guest;
  private readonly slots = pLimit(LIMITS.running);

  constructor(
    connection: Connection,
    private readonly location: StoreLocation,
  ) {
    this.guest = new Guest(connection, !location.clickhouse);
  }

  /** A result takes disk space until it has been sent, so its query keeps its turn that long. */
  async run({ req, env }: Visit, query: GuestQuery): Promise<{ body: Readable; format: string }> {
    if (this.slots.pendingCount >= LIMITS.waiting) throw tooManyWaiting();
    const sent = finished(env.outgoing).catch(() => undefined);
    await new Promise<void>((start) => void this.slots(() => (start(), sent)));
    const result = await whileResponding(this.location, req.raw.signal, (signal) =>
      this.guest.run({ ...query, signal }),
    );
    void sent.then(() => result.body.destroy());
    env.outgoing.setTimeout(STALLED_MS);
    return result;
  }

  /** ClickHouse may quote the file that a result was to be written to, and Weir's messages name the data folder. */
  withoutPaths(message: string): string {
    return message.replaceAll(resolve(this.location.data), 'DATA');
  }
}

/** Another site can't read an answer, but it could keep the store busy, or learn from how long a query takes. */
export function isFromAnotherSite({ req }: Pick<Context, 'req'>): boolean {
  return ['cross-site', 'same-site'].includes(req.header('sec-fetch-site') ?? '');
}

export function refuseOtherSites(c: Pick<Context, 'req'>): void {
  if (isFromAnotherSite(c)) throw new HTTPException(403, { message: "Another site's page can't send queries here." });
}

export async function queryBody({ req }: Pick<Context, 'req'>): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of (req.raw.body ?? []) as AsyncIterable<Uint8Array>) {
    if ((bytes += chunk.length) > MAX_QUERY_BYTES)
      throw new HTTPException(413, { message: `A query has up to ${MAX_QUERY_BYTES} bytes.` });
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
