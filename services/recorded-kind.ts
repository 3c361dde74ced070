/** The name that `--record` gives decides what is recorded: pages in a WARC, and otherwise DHT packets. */
export const isWarcName = (path: string): boolean => /\.warc\.gz$/i.test(path);
