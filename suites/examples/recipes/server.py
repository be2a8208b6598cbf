"""A small notes daemon for docs/recipes.md: python3 server.py PORT [FAULT]

The fault `forget` keeps notes in memory only, and `no-lock` lets anyone in.
"""

import json
import os
import secrets
import signal
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

FAULT = sys.argv[2] if len(sys.argv) > 2 else "none"
STORE = Path("notes.json")
notes: list[str] = json.loads(STORE.read_text()) if STORE.exists() else []
tokens: set[str] = set()


class Handler(BaseHTTPRequestHandler):
    def reply(self, status: int, value: object) -> None:
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.path == "/notes":
            self.reply(200, {"notes": notes, "pid": os.getpid()})
        elif self.path != "/account":
            self.reply(404, {})
        elif token in tokens or FAULT == "no-lock":
            self.reply(200, {"user": "ci"})
        else:
            self.reply(401, {})

    def do_POST(self) -> None:
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/notes":
            notes.append(sent["text"])
            if FAULT != "forget":
                STORE.write_text(json.dumps(notes))
            self.reply(201, {"saved": True})
        elif self.path != "/login":
            self.reply(404, {})
        elif sent == {"user": "ci", "password": os.environ["PASSWORD"]}:
            token = f"tok_{secrets.token_hex(16)}"
            tokens.add(token)
            self.reply(200, {"token": token})
        else:
            self.reply(401, {})


signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
