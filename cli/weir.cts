#!/usr/bin/env node
// Each ClickHouse statement in flight takes a thread of libuv's pool, which `fs` needs too. The pool's size is read at
// its first use, and loading an ES module already uses it, so this entry is CommonJS.
process.env.UV_THREADPOOL_SIZE ??= '12';

// Loading yargs takes five times as long as starting Node, so `npm run generate` renders the main help ahead.
const isWide = (process.stdout.columns || Infinity) >= 100;
if (process.argv.length === 3 && process.argv[2] === '--help' && isWide) {
  const { readFileSync } = process.getBuiltinModule('node:fs');
  console.log(readFileSync(`${__dirname}/../../cli/help.txt`, 'utf8').trimEnd());
} else {
  void import('./main.js');
}
