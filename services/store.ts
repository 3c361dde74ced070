import type { Service } from '../engine/run.js';
import type { Connection } from '../store/connection.js';
import { openStore } from '../store/open.js';

/** The run's store, migrated. A dry run must not use it. */
export const store: Service<Connection> = {
  open: ({ settings }) => openStore(settings),
  close: (connection) => connection.close(),
};
