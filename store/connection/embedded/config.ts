import { readFile } from 'node:fs/promises';
import { totalmem } from 'node:os';
import { join } from 'node:path';
import { writeWhole } from '../../../base/files.js';
import { DURABLE_SETTINGS } from '../durability.js';
import { USERS_XML } from '../guest/role.js';

/** In a container, `totalmem` is the host's memory and `constrainedMemory` the container's. */
const MEMORY = Math.min(totalmem(), process.constrainedMemory() || Infinity);
/** What Node, ClickHouse's code and a crawl take before any query. */
const BASE_BYTES = 512 * 2 ** 20;
const LEAST_QUERY_BYTES = 64 * 2 ** 20;
const QUERY_BYTES = Math.max(LEAST_QUERY_BYTES, Math.floor((MEMORY - BASE_BYTES) / 2));

/** Past this, sorting and grouping go on with files, where they would otherwise be refused. */
const SPILL_LIMITS = {
  max_bytes_before_external_group_by: Math.floor(QUERY_BYTES / 3),
  max_bytes_before_external_sort: Math.floor(QUERY_BYTES / 3),
  max_bytes_ratio_before_external_group_by: 0,
  max_bytes_ratio_before_external_sort: 0,
};

/** A statement has a thread of its own here, and handing each small read to another takes longer than the read. */
export const READ_SETTINGS = { local_filesystem_read_method: 'pread' };
/** A search's count and its page ask the index for the same tokens. */
const POSTINGS_CACHE_BYTES = 32 * 2 ** 20;

/** A merge would otherwise take 2 MB for each column that it writes, however little the column holds. */
const TABLE_SETTINGS = { ...DURABLE_SETTINGS, min_columns_to_activate_adaptive_write_buffer: 1 };

/** The settings of each kind of statement. A person's shares the process with a crawl, which it must not get killed. */
export const LIMITS = {
  insert: {},
  pipeline: SPILL_LIMITS,
  // Its result is held in memory, and copied on the way out.
  interactive: {
    ...SPILL_LIMITS,
    max_memory_usage: QUERY_BYTES,
    max_result_bytes: Math.floor(QUERY_BYTES / 2),
    use_text_index_postings_cache: 1,
  },
  free: { ...SPILL_LIMITS, max_memory_usage: QUERY_BYTES, max_result_bytes: 2 ** 36 },
  // Two may run at once, and neither fills the disk with what it can't hold, or with its result.
  guest: {
    max_memory_usage: Math.floor(QUERY_BYTES / 2),
    max_bytes_ratio_before_external_group_by: 0,
    max_bytes_ratio_before_external_sort: 0,
    max_result_bytes: 2 ** 30,
  },
};

/** Gives the arguments that start ClickHouse in `folder`. Defaults for tables can be set only through a file. */
export async function engineArguments(folder: string): Promise<string[]> {
  const path = join(folder, 'weir-config.xml');
  const settings = Object.entries(TABLE_SETTINGS).map(([name, value]) => `<${name}>${value}</${name}>`);
  const wanted = `<clickhouse><merge_tree>${settings.join('')}</merge_tree>${USERS_XML}</clickhouse>\n`;
  // Left alone if it is right, so that a store on a full disk still opens.
  if ((await readFile(path, 'utf8').catch(() => '')) !== wanted) await writeWhole(path, wanted);
  return [
    `--config-file=${path}`,
    `--users_config=${path}`,
    `--text_index_postings_cache_size=${POSTINGS_CACHE_BYTES}`,
    '--backups.allowed_path=/',
    `--max_server_memory_usage=${Math.floor(MEMORY * 0.8)}`,
  ];
}
