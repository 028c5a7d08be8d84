"""A web server that can misbehave, and a forward proxy, both on loopback and both keeping a log."""

import base64
import http.client
import select
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from hugesitemap import GenerateRequest, generate_sitemap
from hugesitemap.adapters.sources.crawl import CrawlSource
from support.sitemaps import published


@dataclass
class Reply:
    body: bytes | str = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    type: str = "text/html; charset=utf-8"


@dataclass
class Request:
    time: float
    method: str
    host: str
    path: str
    headers: object
    status: int = 0


def page(*links, title="A page", head="", text="", **reply):
    anchors = "".join(f'<a href="{link}">link</a>' for link in links)
    return Reply(f"<!doctype html><html><head><title>{title}</title>{head}</head><body>{text}{anchors}", **reply)


def redirect(target, status=301):
    return Reply(status=status, headers={"Location": target})


def canonical(url):
    return f'<link rel="canonical" href="{url}">'


def in_turn(*replies):
    """Each in turn, and the last for ever."""
    waiting = list(replies)
    return lambda _: waiting.pop(0) if len(waiting) > 1 else waiting[0]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def note(self):
        request = Request(time.monotonic(), self.command, self.headers["Host"], self.path, self.headers)
        self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.server.log.append(request)
        return request

    def send(self, reply):
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        for name, value in {"Content-Type": reply.type, "Content-Length": len(body), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, handler, tls=None):
        super().__init__(("127.0.0.1", 0), handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.log = []
        self.closed = threading.Event()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def handle_error(self, *_):
        """Clients hang up on purpose."""

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.closed.set()
        self.shutdown()
        self.server_close()


class _SiteHandler(_Handler):
    def do_GET(self):
        request, site = self.note(), self.server
        reply = site.pages.get(f"{request.host}{self.path}") or site.pages.get(self.path, site.fallback)
        reply = reply(self) if callable(reply) else reply
        if reply is None or site.closed.is_set():
            self.close_connection = True
            return
        validators = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
        if any(reply.headers.get(name, 0) == self.headers[asked] for name, asked in validators.items()):
            reply = Reply(status=304)
        request.status = reply.status
        self.send(reply)

    do_HEAD = do_POST = do_DELETE = do_GET


class Site(_Server):
    """`pages` maps a path, or a host and path, to a Reply or to a function of the handler. None hangs up."""

    def __init__(self, pages=(), tls=None):
        self.pages = dict(pages)
        self.fallback = Reply(status=404)
        super().__init__(_SiteHandler, tls)

    def paths(self):
        return [each.path for each in self.log if each.path not in ("/robots.txt", "/sitemap.xml")]


class _ProxyHandler(_Handler):
    def _admits(self):
        self.note()
        expected = self.server.credentials and f"Basic {base64.b64encode(self.server.credentials.encode()).decode()}"
        status = self.server.refusal or (407 if expected and self.headers["Proxy-Authorization"] != expected else 0)
        if status:
            self.send(Reply(status=status))
        return not status

    def do_GET(self):
        if self._admits():
            upstream = http.client.HTTPConnection(*self.server.site.server_address)
            headers = {name: value for name, value in self.headers.items() if name != "Proxy-Authorization"}
            path = urlsplit(self.path)._replace(scheme="", netloc="").geturl()
            upstream.request(self.command, path, self.body or None, headers)
            answer = upstream.getresponse()
            passed = {name: value for name, value in answer.getheaders() if name not in ("Date", "Server")}
            self.send(Reply(answer.read(), answer.status, passed))
            upstream.close()

    do_HEAD = do_POST = do_DELETE = do_GET

    def do_CONNECT(self):
        if self._admits():
            self.close_connection = True
            with socket.create_connection(self.server.site.server_address) as upstream, suppress(OSError):
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                ends = {self.connection: upstream, upstream: self.connection}
                while data := (ready := select.select(ends, [], [])[0][0]).recv(65536):
                    ends[ready].sendall(data)


class Proxy(_Server):
    """Whatever host is asked for, it connects to `site`. So tests can use host names with no DNS."""

    def __init__(self, site, credentials="", refusal=0):
        self.site, self.credentials, self.refusal = site, credentials, refusal
        super().__init__(_ProxyHandler)


@dataclass
class Crawled:
    result: object
    entries: dict
    """Path, or the whole URL on another origin, to its fields."""

    @property
    def paths(self):
        return set(self.entries)


def crawl(folder, origin, path="/", **settings):
    output = folder / "sitemap.xml"
    request = GenerateRequest(f"{origin}/", output, sources=[CrawlSource(origin + path, **settings)], jobs=1)
    result = generate_sitemap(request)
    return Crawled(result, {loc.removeprefix(origin): fields for loc, fields in published(output).items()})
