"""GitHub's pull request and issue comment endpoints on loopback, as its REST docs describe them."""

from __future__ import annotations

import json
import re
import threading
import urllib.parse
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

TOKEN = "test-token"
BOT = "github-actions[bot]"


@dataclass
class Reply:
    status: int
    body: Any
    headers: dict[str, str] = field(default_factory=dict)


def failure(status: int, message: str, headers: dict[str, str] | None = None) -> Reply:
    return Reply(status, {"message": message}, headers or {})


class MockGitHub:
    """The repository owner/project, with pull request 7 from fork:topic."""

    def __init__(self) -> None:
        self.pulls: list[dict[str, Any]] = [
            {"number": 7, "head": {"label": "fork:topic", "sha": "abc123"}}
        ]
        self.comments: list[dict[str, Any]] = []
        self.requests: list[str] = []  # their methods
        self.read_only = False
        # By method: replies to give in place of the next requests, or after carrying them out.
        self.instead: dict[str, list[Reply]] = {}
        self.afterwards: dict[str, list[Reply]] = {}
        self._server = HTTPServer(("127.0.0.1", 0), _handler_for(self))
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def add_comment(self, login: str | None, body: str) -> dict[str, Any]:
        user = {"login": login} if login else None
        self.comments.append({"id": 1000 + len(self.comments), "user": user, "body": body})
        return self.comments[-1]

    def answer(self, method: str, target: str, authorization: str, data: bytes) -> Reply:
        self.requests.append(method)
        if self.instead.get(method):
            return self.instead[method].pop(0)
        if authorization != f"Bearer {TOKEN}":
            return failure(401, "Bad credentials")
        url = urllib.parse.urlsplit(target)
        # Links to further pages name the repository by its number.
        path = re.sub(r"^/(repos/owner/project|repositories/42)/", "", url.path)
        if method == "GET":
            reply = self._list(path, dict(urllib.parse.parse_qsl(url.query)))
        else:
            reply = self._write(method, path, json.loads(data)["body"])
        return self.afterwards[method].pop(0) if self.afterwards.get(method) else reply

    def _list(self, path: str, query: dict[str, str]) -> Reply:
        if path == "pulls":
            items = [pull for pull in self.pulls if pull["head"]["label"] == query["head"]]
        elif path == "issues/7/comments":
            items = self.comments
        else:
            return failure(404, "Not Found")
        page, size = int(query.get("page", 1)), min(int(query.get("per_page", 30)), 100)
        last = -(-len(items) // size)
        pages = {"prev": page - 1, "next": page + 1, "last": last, "first": 1}
        links = [
            f"<{self.url}/repositories/42/{path}?{urllib.parse.urlencode({**query, 'page': to})}>; "
            f'rel="{relation}"'
            for relation, to in pages.items()
            if 1 <= to <= last and to != page
        ]
        headers = {"Link": ", ".join(links)} if links else {}
        return Reply(200, items[(page - 1) * size : page * size], headers)

    def _write(self, method: str, path: str, body: str) -> Reply:
        if self.read_only:
            return failure(403, "Resource not accessible by integration")
        if len(body) > 65536:
            return failure(422, "Validation Failed")
        if (method, path) == ("POST", "issues/7/comments"):
            return Reply(201, self.add_comment(BOT, body))
        for comment in self.comments:
            if (method, path) == ("PATCH", f"issues/comments/{comment['id']}"):
                comment["body"] = body
                return Reply(200, comment)
        return failure(404, "Not Found")


def _handler_for(github: MockGitHub) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = github.answer(self.command, self.path, self.headers["Authorization"], data)
            self.send_response(reply.status)
            for name, value in reply.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(reply.body).encode())

        do_POST = do_PATCH = do_GET

        def log_message(self, format: str, *args: object) -> None:
            pass

    return Handler
