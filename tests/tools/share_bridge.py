#!/usr/bin/env python3
"""usage: share_bridge.py FOLDER

Lets a browser here reach a server in a guest that has no network. It listens on loopback, and
prints its port. Each request becomes a file N.ask in FOLDER, with the method and path. The guest
answers with the body in N.body, and then the status and type in N.head.
"""
import itertools
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

numbers = itertools.count(1000)


class Bridge(BaseHTTPRequestHandler):
    def pass_on(self):
        stem = Path(sys.argv[1], str(next(numbers)))
        stem.write_text(f"{self.command} {self.path}\n")
        stem.rename(stem.with_suffix(".ask"))
        while not stem.with_suffix(".head").exists():
            time.sleep(0.05)
        status, kind = stem.with_suffix(".head").read_text().split(" ", 1)
        self.send_response(int(status))
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(stem.with_suffix(".body").read_bytes())

    do_GET = do_POST = pass_on


server = ThreadingHTTPServer(("127.0.0.1", 0), Bridge)
print(server.server_port, flush=True)
server.serve_forever()
