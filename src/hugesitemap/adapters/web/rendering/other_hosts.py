"""Requests that a page makes outside the crawl. They get none of our headers, and reach no private network."""

from __future__ import annotations

import asyncio
import socket
from collections.abc import Mapping
from ipaddress import IPv4Address, IPv6Address, ip_address
from itertools import cycle
from urllib.parse import urlsplit

from ....domain.crawl.settings import CrawlSettings
from ....domain.urls import host_of
from ....domain.web.response import FetchError, Response
from ..client import HttpClient, system_proxy
from ..identity import USER_AGENT

_LONGEST_TIMEOUT = 10
_PRIVATE_ENDINGS = (".localhost", ".local", ".internal", ".lan", ".home.arpa")
_PRIVATE = "it is a private address"


class OtherHosts:
    def __init__(self, settings: CrawlSettings) -> None:
        self._settings = settings
        self._proxies = cycle([None] if settings.direct else settings.proxies)
        self._clients: dict[str | None, HttpClient] = {}
        self._site_is_private: bool | None = None

    async def close(self) -> None:
        for client in self._clients.values():
            await client.close()

    async def fetch(
        self, method: str, url: str, *, headers: Mapping[str, str], body: bytes | None, max_bytes: int
    ) -> Response:
        if self._site_is_private is None:
            self._site_is_private = await self._is_private(self._settings.url)
        # A proxy looks up names by itself, so there only a name that is private on its face can be refused.
        if (address := _evident_address(url)) and not self._may_reach(address):
            raise FetchError(_PRIVATE)
        client = self._client(next(self._proxies) or _system_proxy(url))
        return await client.request(method, url, headers=headers, body=body, max_bytes=max_bytes)

    def _client(self, proxy: str | None) -> HttpClient:
        if proxy not in self._clients:
            self._clients[proxy] = HttpClient(
                timeout=min(self._settings.timeout, _LONGEST_TIMEOUT),
                user_agent=self._settings.user_agent or USER_AGENT,
                proxy=proxy,
                check_address=None if proxy else self._check,
            )
        return self._clients[proxy]

    def _check(self, address: str) -> None:
        if not self._may_reach(ip_address(address)):
            raise FetchError(_PRIVATE)

    def _may_reach(self, address: IPv4Address | IPv6Address) -> bool:
        """A site on a private network may use its neighbours, but not the link-local address of a cloud's keys."""
        if isinstance(address, IPv6Address):
            address = address.ipv4_mapped or address
        return address.is_global or (bool(self._site_is_private) and not address.is_link_local)

    async def _is_private(self, url: str) -> bool:
        if address := _evident_address(url):
            return not address.is_global
        if not self._settings.direct or _system_proxy(url):
            return False
        try:
            found = await asyncio.get_running_loop().getaddrinfo(urlsplit(url).hostname, 0, type=socket.SOCK_STREAM)
        except OSError:
            return False
        return not any(ip_address(each[4][0]).is_global for each in found)


def _system_proxy(url: str) -> str | None:
    return system_proxy(url.partition(":")[0], host_of(url))


def _evident_address(url: str) -> IPv4Address | IPv6Address | None:
    """A name that only a private network knows counts as loopback."""
    host = (urlsplit(url).hostname or "").rstrip(".")
    try:
        return ip_address(host)
    except ValueError:
        return ip_address("127.0.0.1") if "." not in host or host.endswith(_PRIVATE_ENDINGS) else None
