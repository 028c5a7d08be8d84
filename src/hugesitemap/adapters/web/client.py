"""The one HTTP client: TLS verified, no cookies, and every answer capped in bytes and time."""

from __future__ import annotations

import asyncio
import math
import os
import re
import socket
import time
import urllib.request
import zlib
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import IO, Any
from urllib.parse import quote_from_bytes

import aiohttp
from yarl import URL

from ...domain.urls import host_of
from ...domain.web.page import MAX_PAGE_BYTES
from ...domain.web.response import FetchError, ProxyError, Response, UnreachableError
from .identity import USER_AGENT

_DRAINED_BYTES = 65_536
"""Reading this much of an unwanted body is cheaper than a new connection."""
_SLOWEST_DOWNLOAD = 10_000
"""Bytes a second. A download may outlast the timeout while it keeps up this rate."""
_UNPACKED_AT_ONCE = 2**20
_HEADERS_WITH_URLS = ("location", "link", "refresh")
_ASCII = bytes(range(128))
_LOOPBACK = re.compile(r"(localhost|127(\.\d+){3}|\[::1\])(:\d+)?")


class HttpClient:
    """Make, use and close it in one running event loop. It follows no redirect."""

    def __init__(
        self,
        *,
        timeout: float = 30,
        user_agent: str = USER_AGENT,
        proxy: str | None = None,
        check_address: Callable[[str], None] | None = None,
    ) -> None:
        """`check_address` sees each IP address before a connection is made to it, and may raise `FetchError`."""

        def checked_socket(found: tuple[int, int, int, str, Any]) -> socket.socket:
            if check_address:
                check_address(found[4][0])
            return socket.socket(*found[:3])

        self._timeout = timeout
        self._whole_answer = aiohttp.ClientTimeout(total=timeout, ceil_threshold=math.inf)
        self._each_silence = aiohttp.ClientTimeout(connect=timeout, sock_read=timeout, ceil_threshold=math.inf)
        self._proxy = proxy
        self._system_proxy = lru_cache(maxsize=64)(system_proxy)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ttl_dns_cache=300, socket_factory=checked_socket),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": user_agent, "Accept-Encoding": "gzip"},
            auto_decompress=False,  # It would take a gzip stream that is cut short for a whole one.
            max_headers=1_000,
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
                method,
                URL(url, encoded=True),
                headers=headers,
                data=body,
                proxy=proxy,
                allow_redirects=False,
                timeout=self._each_silence if file else self._whole_answer,
            ) as answer:
                response = Response(url, answer.status, _plain_headers(answer))
                if proxy and answer.status == 407:
                    raise ProxyError("the proxy refused the credentials (407)")
                if wanted is None or wanted(response):
                    await self._read(answer, response, max_bytes, file if response.is_ok else None)
                elif not response.is_ok and (answer.content_length or _DRAINED_BYTES) < _DRAINED_BYTES:
                    await answer.read()
                return response
        except aiohttp.ClientHttpProxyError as error:
            raise ProxyError(f"the proxy answered {error.status}") from None
        except aiohttp.ClientProxyConnectionError:
            raise ProxyError("the proxy cannot be reached") from None
        except asyncio.TimeoutError:
            raise FetchError(f"no whole answer within {self._timeout:g} s") from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, zlib.error, ValueError) as error:
            unreachable = isinstance(error, aiohttp.ClientConnectorError)
            raise (UnreachableError if unreachable else FetchError)(_cause(error)) from None

    async def _read(
        self, answer: aiohttp.ClientResponse, response: Response, room: int, file: IO[bytes] | None
    ) -> None:
        encoding = response.headers.get("content-encoding", "").lower()
        if encoding in ("br", "zstd"):
            raise FetchError(f"it is compressed as {encoding}, which we did not ask for")
        unpacker = _Unpacker() if encoding in ("gzip", "x-gzip", "deflate") else None
        chunks: list[bytes] = []
        keep = file.write if file else chunks.append
        deadline = time.monotonic() + self._timeout
        while not response.truncated and (chunk := await answer.content.readany()):
            for piece in unpacker.pieces(chunk) if unpacker else (chunk,):
                keep(piece[:room])
                deadline += len(piece) / _SLOWEST_DOWNLOAD
                if (room := room - len(piece)) < 0:
                    response.truncated = True
                    break
            if file and time.monotonic() > deadline:
                raise asyncio.TimeoutError
        if unpacker and not response.truncated:
            unpacker.finish()
        response.body = b"".join(chunks)


def system_proxy(scheme: str, host: str) -> str | None:
    """aiohttp's own `trust_env` would also send the passwords in ~/.netrc."""
    proxy = urllib.request.getproxies().get(scheme)
    if not proxy or _LOOPBACK.fullmatch(host) or urllib.request.proxy_bypass(host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _plain_headers(answer: aiohttp.ClientResponse) -> dict[str, str]:
    headers: dict[str, str] = {}
    for raw_name, raw_value in answer.raw_headers:
        name, value = raw_name.decode("latin-1").lower(), raw_value.decode(errors="replace")
        if name in _HEADERS_WITH_URLS:  # A browser sends the same bytes back, whatever encoding they are in.
            value = quote_from_bytes(raw_value, _ASCII)
        headers[name] = f"{headers[name]}\n{value}" if name in headers else value
    return headers


class _Unpacker:
    """Undoes a Content-Encoding in small steps, so that a bomb fills no memory. Raises `zlib.error`."""

    def __init__(self) -> None:
        self._stream = None

    def pieces(self, chunk: bytes) -> Iterator[bytes]:
        while True:
            if self._stream is None or self._stream.eof:
                if not chunk or (self._stream and chunk[0] != 0x1F):  # Browsers disregard what follows the end.
                    return
                has_header = chunk[0] == 0x1F or chunk[0] & 0xF == zlib.DEFLATED
                self._stream = zlib.decompressobj(32 + zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
            yield (piece := self._stream.decompress(chunk, _UNPACKED_AT_ONCE))
            chunk = self._stream.unused_data if self._stream.eof else self._stream.unconsumed_tail
            if not chunk and len(piece) < _UNPACKED_AT_ONCE:
                return

    def finish(self) -> None:
        if self._stream and not self._stream.eof:
            raise zlib.error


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
