import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import type { Connection } from '../store/connection/connection.js';
import type { StoreLocation } from '../store/open.js';
import type { GuestQueries } from './guest-queries.js';
import type { Removals } from './removals.js';
import type { Runs } from './runs.js';
import type { Searches } from './searches.js';
import type { Summaries } from './summaries.js';

export interface WebEnv {
  Bindings: HttpBindings;
  Variables: {
    /** Limited, and cancelled when the visitor leaves. */
    store: Connection;
    guests: GuestQueries;
    summaries: Summaries;
    runs: Runs;
    location: StoreLocation;
    searches: Searches;
    removals: Removals;
    /** Whether the visitor may remove torrents. */
    isOwner: boolean;
  };
}

export type WebContext = Context<WebEnv>;
