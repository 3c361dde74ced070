"""Serves ClickHouse's HTTP interface from the library in the chdb package, until standard input closes.

usage: clickhouse.py LIBRARY [CLICKHOUSE_OPTION...]
"""
import ctypes
import os
import sys
import threading


def exit_with_parent():
    sys.stdin.read()
    os._exit(0)


threading.Thread(target=exit_with_parent, daemon=True).start()
# The library's command line is clickhouse-local's, which listens for as long as its last query runs.
FOREVER = "SELECT count() FROM system.numbers WHERE sleepEachRow(1) SETTINGS max_block_size = 1"
# The servers of a cluster reach each other on the native port. HTTP comes last, since it tells that all is ready.
native = "SYSTEM START LISTEN TCP; " if any(word.startswith("--tcp_port") for word in sys.argv) else ""
words = ["clickhouse", *sys.argv[2:], f"--query={native}SYSTEM START LISTEN HTTP; {FOREVER}"]
library = ctypes.CDLL(sys.argv[1])
library.chdb_query_cmdline.restype = ctypes.c_void_p
library.chdb_result_error.restype = ctypes.c_char_p
argv = (ctypes.c_char_p * len(words))(*map(os.fsencode, words))
sys.exit(library.chdb_result_error(ctypes.c_void_p(library.chdb_query_cmdline(len(words), argv))))
