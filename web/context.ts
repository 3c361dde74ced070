import type { Context } from 'hono';
import type { Connection } from '../store/connection/connection.js';
import type { StoreLocation } from '../store/open.js';
import type { Runs } from './runs.js';
import type { Searches } from './searches.js';
import type { Summaries } from './summaries.js';

export interface WebEnv {
  Variables: {
    /** Limited, and cancelled when the visitor leaves. */
    store: Connection;
    summaries: Summaries;
    runs: Runs;
    location: StoreLocation;
    searches: Searches;
  };
}

export type WebContext = Context<WebEnv>;
