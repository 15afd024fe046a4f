"""Where a server is, and how to reach it."""

from __future__ import annotations

import dataclasses
import ipaddress
import os
import re

_URL = re.compile(
    r"(?P<scheme>https?|wss?)://(?P<host>\[[^]/?#@]+\]|[^[:/?#@]*)(?P<port>[^/?#]*)(?P<path>[^?#]*)(?P<rest>.*)",
    re.IGNORECASE,
)


class AddressError(ValueError):
    """A URL, token or server file that cannot be used."""


@dataclasses.dataclass(frozen=True)
class Address:
    host: str
    port: int
    is_secure: bool
    prefix: str  # of every path, as behind a reverse proxy; "" or "/a/b"
    token: str = dataclasses.field(repr=False)

    @classmethod
    def parse(cls, url: str, token: str | None) -> Address:
        """With no `token`, the URL may be the link that the server prints, which ends with one."""
        parts = _URL.fullmatch(url.strip())
        if cause := _fault_in(url.strip(), parts):
            raise AddressError(f"TRAINSTOP_URL should look like http://127.0.0.1:7007: {cause}")
        assert parts
        linked = re.search("(?:^|&)token=([^&]*)", parts["rest"].partition("#")[2])
        token = (token or "").strip() or (linked[1] if linked else "")
        if not re.fullmatch("[!-~]{1,1024}", token):
            fault = "is not one word of ASCII" if token else "is not set"
            raise AddressError(f"TRAINSTOP_TOKEN {fault}. trainstop link shows the token")
        is_secure = parts["scheme"].lower() in ("https", "wss")
        port = int(parts["port"][1:] or (443 if is_secure else 80))
        return cls(parts["host"].strip("[]").lower(), port, is_secure, parts["path"].rstrip("/"), token)

    @property
    def authority(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def url(self) -> str:
        return f"{'https' if self.is_secure else 'http'}://{self.authority}{self.prefix}"

    @property
    def proxy(self) -> str | None:
        """As "[USER:PASSWORD@]HOST[:PORT]", if the environment names one for this host."""
        if _is_within(self.host, "127.0.0.0/8", "::1") or self.host == "localhost":
            return None
        for entry in re.split("[, ]+", os.environ.get("no_proxy", os.environ.get("NO_PROXY", "")).lower()):
            domain = entry.lstrip("*.")
            if (
                entry == "*"
                or (domain and f".{self.host}".endswith(f".{domain}"))
                or _is_within(self.host, entry)
            ):
                return None
        # HTTP_PROXY is left out, since a CGI request's header can set it.
        secure = os.environ.get("https_proxy", os.environ.get("HTTPS_PROXY"))
        proxy = (secure if self.is_secure else os.environ.get("http_proxy")) or ""
        return proxy.split("://")[-1].split("/")[0] or None


def _fault_in(url: str, parts: re.Match[str] | None) -> str | None:
    """It never quotes the URL, which may hold a token."""
    if len(url) > 1024:
        return "it is longer than 1024 bytes"
    if re.search("[^!-~]", url):
        return "it holds a space, or a character that is not plain ASCII"
    if not parts:
        return "it does not start with http:// or https://"
    if not parts["host"]:
        return "it names no host"
    port = parts["port"]
    if port and not (re.fullmatch(r":\d+", port) and 0 < int(port[1:]) < 65536):
        return "only a port from 1 to 65535 may follow its host"
    return None


def _is_within(host: str, *networks: str) -> bool:
    try:
        return any(
            ipaddress.ip_address(host) in ipaddress.ip_network(each, strict=False) for each in networks
        )
    except ValueError:
        return False
