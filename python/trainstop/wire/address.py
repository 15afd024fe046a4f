"""Where a server is, and how to reach it."""

from __future__ import annotations

import dataclasses
import ipaddress
import os
import re
from urllib.parse import urlsplit

_IS_SECURE = {"http": False, "ws": False, "https": True, "wss": True}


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
        try:
            if not re.fullmatch("[!-~]{1,1024}", url.strip()):
                raise ValueError("it is too long, or holds a space or a character that is not plain ASCII")
            parts = urlsplit(url.strip())
            if parts.scheme not in _IS_SECURE:
                raise ValueError("it does not start with http:// or https://")
            if not parts.hostname or "@" in parts.netloc:
                raise ValueError("it names no host")
            if not re.fullmatch(r"(\[.*\]|[^:]*)(:0*[1-9]\d{0,4})?", parts.netloc):
                raise ValueError("only a port from 1 to 65535 may follow its host")
            is_secure = _IS_SECURE[parts.scheme]
            port = parts.port or (443 if is_secure else 80)
        except ValueError as error:
            raise AddressError(f"TRAINSTOP_URL should look like http://127.0.0.1:7007: {error}") from None
        linked = re.search("(?:^|&)token=([^&]*)", parts.fragment)
        token = (token or "").strip() or (linked[1] if linked else "")
        if not re.fullmatch("[!-~]{1,1024}", token):
            fault = "is not one word of ASCII" if token else "is not set"
            raise AddressError(f"TRAINSTOP_TOKEN {fault}. trainstop link shows the token")
        return cls(parts.hostname, port, is_secure, parts.path.rstrip("/"), token)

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
        secure = os.environ.get("https_proxy", os.environ.get("HTTPS_PROXY"))  # noqa: SIM112
        proxy = (secure if self.is_secure else os.environ.get("http_proxy")) or ""  # noqa: SIM112
        return proxy.split("://")[-1].split("/")[0] or None


def _is_within(host: str, *networks: str) -> bool:
    try:
        return any(
            ipaddress.ip_address(host) in ipaddress.ip_network(each, strict=False) for each in networks
        )
    except ValueError:
        return False
