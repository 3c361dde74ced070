/**
 * MergeTree settings under which rows survive a power cut. No table states them itself: the embedded engine has them as
 * its defaults, and on a server the connection adds them to each table that it writes to.
 */
export const DURABLE_SETTINGS = {
  fsync_after_insert: 1,
  fsync_part_directory: 1,
  min_rows_to_fsync_after_merge: 1,
  // ClickHouse doesn't sync a merged text index. If a cut breaks it, the parts that it was merged from take its place,
  // so they must outlive the half minute for which Linux keeps a write in memory.
  old_parts_lifetime: 60,
  // Past these, a table would refuse to open. Broken parts are set aside and reported instead.
  max_suspicious_broken_parts: 1_000_000_000,
  max_suspicious_broken_parts_bytes: 2 ** 50,
} as const;
