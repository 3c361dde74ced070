import type { Context } from 'hono';
import type { Connection } from '../store/connection.js';
import type { Monitor } from './monitor.js';
import type { Summaries } from './summaries.js';

export interface WebEnv {
  Variables: {
    /** Limited, and cancelled when the visitor leaves. */
    store: Connection;
    summaries: Summaries;
    /** Present when a pipeline runs in this process. */
    monitor: Monitor | undefined;
  };
}

export type WebContext = Context<WebEnv>;
