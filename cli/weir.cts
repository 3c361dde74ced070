#!/usr/bin/env node
// Each ClickHouse statement in flight takes a thread of libuv's pool, which `fs` needs too. The pool's size is read at
// its first use, and loading an ES module already uses it, so this entry is CommonJS.
process.env.UV_THREADPOOL_SIZE ??= '12';

void import('./main.js');
