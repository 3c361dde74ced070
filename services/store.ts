import type { Service } from '../engine/run.js';
import type { Stage } from '../engine/stage.js';
import { selectRows, type Connection, type Parameters } from '../store/connection/connection.js';
import { openStore } from '../store/open.js';

/** The run's store, migrated. */
export const store: Service<Connection> = {
  needs: { savedState: 'the store' },
  open: ({ settings, log }) => openStore(settings, { log }),
  close: (connection) => connection.close(),
};

/** The rows of a query on the run's store. `params` fill its `{name:Type}` placeholders, so that crawled text stays text. */
export async function queryStore<Row>(stage: Stage, sql: string, params: Parameters = {}): Promise<Row[]> {
  return selectRows<Row>(await stage.run.use(store), { sql, params });
}
