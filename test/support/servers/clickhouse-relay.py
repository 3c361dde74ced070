"""Puts the engine in a chdb-core wheel behind as much of ClickHouse's HTTP interface as Weir uses.

The builds of 26.3 can't listen by themselves. Their SQL, settings and storage are real; logins are not checked.
usage: clickhouse-relay.py UNPACKED_WHEEL DATA PORT
"""
import os
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

wheel, data, port = sys.argv[1:]
# The engine would take standard input for further rows of each insert.
parent = os.fdopen(os.dup(0))
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
# The package itself would import pandas and pyarrow. Its module finds its libraries in the working folder.
os.chdir(os.path.join(wheel, "chdb"))
sys.path.insert(0, os.getcwd())
import _chdb

NOT_SETTINGS = {"query", "query_id", "database", "default_format", "wait_end_of_query"}
# The engine stops with its last connection.
keeper = _chdb.connect(data)


def run(parameters, body):
    connection = _chdb.connect(data)
    try:
        connection.query(f"USE `{parameters.get('database', 'default')}`", "Null")
        settings = [f"{name} = '{value}'" for name, value in parameters.items() if name not in NOT_SETTINGS]
        if settings:
            connection.query(f"SET {', '.join(settings)}", "Null")
        if "query" not in parameters:
            return connection.query(body.decode(), parameters.get("default_format", "TabSeparated")).bytes()
        insert, form = parameters["query"].rsplit(" FORMAT ", 1)
        with tempfile.NamedTemporaryFile() as rows:
            rows.write(body)
            rows.flush()
            return connection.query(f"{insert} FROM INFILE '{rows.name}' FORMAT {form}", "Null").bytes()
    finally:
        connection.close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.answer(200, b"Ok.\n")

    def do_POST(self):
        try:
            self.answer(200, run(dict(parse_qsl(urlsplit(self.path).query)), self.body()))
        except RuntimeError as error:
            self.answer(500, str(error).encode())

    def body(self):
        if "content-length" in self.headers:
            return self.rfile.read(int(self.headers["content-length"]))
        chunks = []
        while not chunks or chunks[-1]:
            chunks.append(self.rfile.read(int(self.rfile.readline(), 16)))
            self.rfile.readline()
        return b"".join(chunks)

    def answer(self, status, content):
        self.send_response(status)
        self.send_header("content-length", len(content))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


ThreadingHTTPServer.request_queue_size = 128
server = ThreadingHTTPServer(("127.0.0.1", int(port)), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
parent.read()
os._exit(0)
