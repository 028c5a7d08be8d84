"""The one HTTP client: TLS verified, no cookies, and every answer capped in bytes and time."""

from __future__ import annotations

import asyncio
import os
import re
import threading
import urllib.request
from collections.abc import Callable, Coroutine, Mapping
from functools import lru_cache
from typing import IO, Any, TypeVar

import aiohttp
from yarl import URL

from ...domain.urls import host_of
from ...domain.web.page import MAX_PAGE_BYTES
from ...domain.web.response import FetchError, ProxyError, Response, UnreachableError
from ..workers.waiting import result_of
from .identity import USER_AGENT

T = TypeVar("T")

_DRAINED_BYTES = 65_536
"""Reading this much of an unwanted body is cheaper than a new connection."""
_LOOPBACK = re.compile(r"(localhost|127(\.\d+){3}|\[::1\])(:\d+)?")


class HttpClient:
    """Make, use and close it in one running event loop. It follows no redirect."""

    def __init__(self, *, timeout: float = 30, user_agent: str = USER_AGENT, proxy: str | None = None) -> None:
        self._timeout = timeout
        self._proxy = proxy
        self._system_proxy = lru_cache(maxsize=64)(_system_proxy)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ttl_dns_cache=300),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": user_agent},
            timeout=aiohttp.ClientTimeout(total=timeout, ceil_threshold=float("inf")),
            max_line_size=65_536,
            max_field_size=65_536,
        )

    async def close(self) -> None:
        await self._session.close()

    async def request(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
        max_bytes: int = MAX_PAGE_BYTES,
        wanted: Callable[[Response], bool] | None = None,
        file: IO[bytes] | None = None,
    ) -> Response:
        """`url` is spelled. The body of a 200 goes to `file` if given, and is left unread unless `wanted`."""
        if file:
            file.truncate(file.seek(0))
        proxy = self._proxy or self._system_proxy(url[: url.index(":")], host_of(url))
        try:
            async with self._session.request(
                method, URL(url, encoded=True), headers=headers, data=body, proxy=proxy, allow_redirects=False
            ) as answer:
                response = Response(url, answer.status, _plain_headers(answer))
                if proxy and answer.status == 407:
                    raise ProxyError("the proxy refused the credentials (407)")
                if wanted is None or wanted(response):
                    await _read(answer, response, max_bytes, file if response.is_ok else None)
                elif not response.is_ok and (answer.content_length or _DRAINED_BYTES) < _DRAINED_BYTES:
                    await _read(answer, Response(url, answer.status, {}), _DRAINED_BYTES, None)
                return response
        except aiohttp.ClientHttpProxyError as error:
            raise ProxyError(f"the proxy answered {error.status}") from None
        except aiohttp.ClientProxyConnectionError:
            raise ProxyError("the proxy cannot be reached") from None
        except asyncio.TimeoutError:
            raise FetchError(f"no whole answer within {self._timeout:g} s") from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, ValueError) as error:
            unreachable = isinstance(error, aiohttp.ClientConnectorError)
            raise (UnreachableError if unreachable else FetchError)(_cause(error)) from None


def _system_proxy(scheme: str, host: str) -> str | None:
    """aiohttp's own `trust_env` would also send the passwords in ~/.netrc."""
    proxy = urllib.request.getproxies().get(scheme)
    if not proxy or _LOOPBACK.fullmatch(host) or urllib.request.proxy_bypass(host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _plain_headers(answer: aiohttp.ClientResponse) -> dict[str, str]:
    headers: dict[str, str] = {}
    for raw_name, raw_value in answer.raw_headers:
        name, value = raw_name.decode("latin-1").lower(), raw_value.decode(errors="replace")
        headers[name] = f"{headers[name]}\n{value}" if name in headers else value
    return headers


async def _read(answer: aiohttp.ClientResponse, response: Response, room: int, file: IO[bytes] | None) -> None:
    chunks: list[bytes] = []
    keep = file.write if file else chunks.append
    while not response.truncated and (chunk := await answer.content.readany()):
        keep(chunk[:room])
        room -= len(chunk)
        response.truncated = room < 0
    response.body = b"".join(chunks)


def _cause(error: Exception) -> str:
    """The library's own messages may quote URLs and headers, and with them secrets."""
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        problem = getattr(error.certificate_error, "verify_message", "")
        return f"the TLS certificate is not trusted ({problem}); SSL_CERT_FILE can name a private authority"
    if isinstance(error, aiohttp.ClientSSLError):
        return "the TLS handshake failed"
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "the host name was not found"
    if isinstance(error, aiohttp.ClientConnectorError):
        return f"cannot connect ({os.strerror(error.errno)})" if error.errno else "cannot connect"
    if isinstance(error, aiohttp.ClientConnectionError):
        return "the connection was dropped"
    if isinstance(error, ValueError):
        return "the address or a header is not valid"
    return "the answer was cut short or malformed"


class BlockingClient:
    """A context manager for any thread, also one that runs an event loop: the work is done in a thread of its own."""

    def __init__(self, *, timeout: float = 30, user_agent: str = USER_AGENT) -> None:
        async def connect() -> HttpClient:
            return HttpClient(timeout=timeout, user_agent=user_agent)

        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._client = self._wait(connect())

    def __enter__(self) -> BlockingClient:
        return self

    def __exit__(self, *_: object) -> None:
        self._wait(self._client.close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def request(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
        max_bytes: int = MAX_PAGE_BYTES,
        redirects: int = 0,
        file: IO[bytes] | None = None,
    ) -> Response:
        """Any status is an answer; no answer raises `FetchError`. Redirects are followed by a bare GET."""
        response = self._wait(
            self._client.request(method, url, headers=headers, body=body, max_bytes=max_bytes, file=file)
        )
        if redirects and (target := response.location):
            return self.request("GET", target, max_bytes=max_bytes, redirects=redirects - 1, file=file)
        return response

    def _wait(self, work: Coroutine[Any, Any, T]) -> T:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return result_of(future)
        finally:
            future.cancel()
