import type { Service } from '../engine/run.js';
import type { Connection } from '../store/connection.js';
import { openStore } from '../store/open.js';

/** The run's store, migrated. */
export const store: Service<Connection> = {
  needs: { savedState: 'the store' },
  open: ({ settings }) => openStore(settings),
  close: (connection) => connection.close(),
};
