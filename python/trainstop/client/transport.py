"""JSON-RPC and downloads over HTTP. Each call has its own connection, so threads may share a Transport."""

from __future__ import annotations

import contextlib
import http.client
import json
import os
import urllib.error
import urllib.request
from collections.abc import Iterator, Mapping
from typing import IO, TYPE_CHECKING, Any

from trainstop.wire.address import Address

from .errors import Error

if TYPE_CHECKING:
    Json = dict[str, Any]

# Seconds of silence after which a call that should answer at once is given up.
PATIENCE = 90.0


class Transport:
    def __init__(self, address: Address) -> None:
        self.url = address.url
        self.token = address.token
        # It has no handler of redirects, which would carry the token to another host.
        self._opener = urllib.request.OpenerDirector()
        if address.proxy:
            proxies = dict.fromkeys(("http", "https"), f"http://{address.proxy}")
            self._opener.add_handler(urllib.request.ProxyHandler(proxies))
        self._opener.add_handler(urllib.request.HTTPHandler())
        if address.is_secure:
            self._opener.add_handler(urllib.request.HTTPSHandler())

    def call(self, method: str, params: Mapping[str, object], patience: float | None = PATIENCE) -> Json:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        body = json.dumps(request, default=_plain, allow_nan=False).encode()
        with self._open("/api", body, patience) as response:
            return self._result(response)

    def download(self, path: str, into: IO[bytes]) -> None:
        with self._open(path, None, PATIENCE) as response:
            if response.status != http.HTTPStatus.OK:
                self._result(response)
            while piece := _guarded_read(response, self.url, 1 << 20):
                into.write(piece)
            if response.length:
                raise Error(f"the download from {self.url} was cut short. Try again", "unavailable")

    @contextlib.contextmanager
    def _open(
        self, path: str, body: bytes | None, patience: float | None
    ) -> Iterator[http.client.HTTPResponse]:
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        with _reaching(self.url):
            response = self._opener.open(
                urllib.request.Request(self.url + path, body, headers), None, patience
            )
        with response:
            yield response

    def _result(self, response: http.client.HTTPResponse) -> Json:
        body = _guarded_read(response, self.url, None)
        try:
            reply = json.loads(body)
            if "error" not in reply:
                return dict(reply["result"])
            message, data = reply["error"]["message"], reply["error"]["data"]
            failure = Error(message, data["status"], data.get("commands", ()))
        except (ValueError, KeyError, TypeError):
            failure = Error(
                f"{self.url} answered with HTTP {response.status}, and not as a trainstop server does. "
                "Check the address, and any proxy or tunnel on the way",
                "unavailable",
            )
        raise failure


@contextlib.contextmanager
def _reaching(url: str) -> Iterator[None]:
    try:
        yield
    except (OSError, http.client.HTTPException) as error:
        cause = error.reason if isinstance(error, urllib.error.URLError) else error
        message = f"cannot reach {url}: {cause}. Check that `trainstop serve` runs there"
        raise Error(message, "unavailable") from None


def _guarded_read(response: http.client.HTTPResponse, url: str, most: int | None) -> bytes:
    with _reaching(url):
        return response.read(most)


def _plain(value: object) -> object:
    """Lets paths, and NumPy's numbers and arrays, be parameters."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} cannot be sent as JSON")
