"""Serves ClickHouse's HTTP interface from the library in the chdb package, until standard input closes.

usage: clickhouse.py LIBRARY [CLICKHOUSE_OPTION...]
"""
import contextlib
import ctypes
import os
import socket
import socketserver
import sys
import threading


def exit_with_parent():
    sys.stdin.read()
    os._exit(0)


def pour(source, target):
    """Reads to the end even if the target has gone, since closing a socket with unread bytes resets it."""
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 18):
            with contextlib.suppress(OSError):
                target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_WR)


class Cushion(socketserver.BaseRequestHandler):
    """This build aborts when a native connection is reset, as by a server that is killed. So others come through here."""

    def handle(self):
        with socket.create_connection(("127.0.0.1", self.server.server_address[1])) as server:
            for end in (server, self.request):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=pour, args=(self.request, server), daemon=True).start()
            pour(server, self.request)


threading.Thread(target=exit_with_parent, daemon=True).start()
# The library's command line is clickhouse-local's, which listens for as long as its last query runs.
FOREVER = "SELECT count() FROM system.numbers WHERE sleepEachRow(1) SETTINGS max_block_size = 1"
# The servers of a cluster reach each other on the native port. HTTP comes last, since it tells that all is ready.
native = ""
for port in [int(word.split("=")[1]) for word in sys.argv if word.startswith("--tcp_port=")]:
    native = "SYSTEM START LISTEN TCP; "
    socketserver.ThreadingTCPServer.allow_reuse_address = True
    socketserver.ThreadingTCPServer.request_queue_size = 128
    # ClickHouse takes this address for its own too.
    cushion = socketserver.ThreadingTCPServer(("127.0.1.1", port), Cushion)
    threading.Thread(target=cushion.serve_forever, daemon=True).start()
words = ["clickhouse", *sys.argv[2:], f"--query={native}SYSTEM START LISTEN HTTP; {FOREVER}"]
library = ctypes.CDLL(sys.argv[1])
library.chdb_query_cmdline.restype = ctypes.c_void_p
library.chdb_result_error.restype = ctypes.c_char_p
argv = (ctypes.c_char_p * len(words))(*map(os.fsencode, words))
sys.exit(library.chdb_result_error(ctypes.c_void_p(library.chdb_query_cmdline(len(words), argv))))
