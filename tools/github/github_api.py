"""The little of GitHub's REST API that a comment needs: requests, paging and errors."""

from __future__ import annotations

import http.client
import json
import re
import time
import urllib.parse
import urllib.request
from collections.abc import Iterator
from typing import Any

_TIMEOUT_SECONDS = 30
_MAX_REDIRECTS = 5
# GitHub's advice for a rate limit that comes with no time.
_DEFAULT_RATE_LIMIT_SECONDS = 60


class ApiError(Exception):
    """A failed request. `retry_after` is in seconds, or None where a retry cannot help."""

    def __init__(self, message: str, status: int = 0, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after


def _retry_after(status: int, headers: http.client.HTTPMessage, message: str) -> float | None:
    if headers.get("retry-after", "").isdigit():
        return int(headers["retry-after"])
    if status in (403, 429):
        reset = headers.get("x-ratelimit-reset", "")
        if headers.get("x-ratelimit-remaining") == "0" and reset.isdigit():
            return max(0.0, int(reset) - time.time())
        if status == 429 or "rate limit" in message.lower():
            return _DEFAULT_RATE_LIMIT_SECONDS
    return 0 if status >= 500 else None


def _error_message(body: bytes) -> str:
    try:
        return str(json.loads(body)["message"])
    except (ValueError, KeyError, TypeError):
        return body[:200].decode(errors="replace")


class Api:
    """Sends the token to addresses under `url`, and to no other."""

    def __init__(self, url: str, token: str) -> None:
        self._url = url.rstrip("/") + "/"
        self._token = token
        # The default opener would follow a redirect to any host, token and all.
        self._opener = urllib.request.OpenerDirector()
        self._opener.add_handler(urllib.request.ProxyHandler())
        self._opener.add_handler(urllib.request.HTTPHandler())
        self._opener.add_handler(urllib.request.HTTPSHandler())

    def send(self, method: str, path: str, body: dict[str, str]) -> None:
        self._request(method, self._url + path, json.dumps(body).encode())

    def items(self, path: str, **query: str) -> Iterator[dict[str, Any]]:
        """Every item of a list, from as many pages as it has."""
        url = f"{self._url}{path}?{urllib.parse.urlencode({**query, 'per_page': 100})}"
        while url:
            headers, body = self._request("GET", url, None)
            try:
                page = json.loads(body)
            except ValueError:
                page = None
            if not isinstance(page, list):
                raise ApiError(f"GET {url} did not give a JSON list")
            yield from page
            link = re.search(r'<([^>]+)>;\s*rel="next"', headers.get("link", ""))
            url = link[1] if link else ""

    def _request(
        self, method: str, url: str, data: bytes | None
    ) -> tuple[http.client.HTTPMessage, bytes]:
        for _ in range(_MAX_REDIRECTS):
            status, headers, body = self._exchange(method, url, data)
            if status < 300:
                return headers, body
            if status not in (301, 302, 307, 308):
                message = _error_message(body)
                wait = _retry_after(status, headers, message)
                raise ApiError(f"{method} {url} gave {status}: {message}", status, wait)
            url = urllib.parse.urljoin(url, headers.get("location", ""))
        raise ApiError(f"{method} {url} was redirected too many times")

    def _exchange(
        self, method: str, url: str, data: bytes | None
    ) -> tuple[int, http.client.HTTPMessage, bytes]:
        if not url.startswith(self._url):
            raise ApiError(f"will not send the token to {url}, which is outside {self._url}")
        headers = {
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {self._token}",
            "Content-Type": "application/json",
            "User-Agent": "kernelgate",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        request = urllib.request.Request(url, data, headers, method=method)
        try:
            with self._opener.open(request, timeout=_TIMEOUT_SECONDS) as response:
                return response.status, response.headers, response.read()
        except (OSError, http.client.HTTPException) as error:
            raise ApiError(f"{method} {url} failed: {error}", retry_after=0) from error
