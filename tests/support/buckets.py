"""Buckets on loopback: moto for S3 and Azurite for Azure, each behind a proxy that can watch and meddle.

from support.buckets import *    # the fixtures s3, azure, bucket (each of the two) and home (a folder too)
"""

import atexit
import base64
import hmac
import http.client
import itertools
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from datetime import timedelta
from email.utils import formatdate
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote, unquote_plus, urlencode, urlsplit

import pytest
from lxml import etree

from hugesitemap.adapters.stores import bucket_client

__all__ = ["azure", "bucket", "home", "s3"]

ACCOUNT = "devstoreaccount1"
AZURITE_KEY = "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw=="
"""The one that Microsoft publishes for the emulator."""
_AWS_AUTHORIZATION = (
    "AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/s3/aws4_request, SignedHeaders=host, Signature=0"
)


@cache
def port_of(scheme):
    """Of the server that the environment names, or else of one that is started for this process."""
    if given := os.environ.get({"s3": "TEST_S3_ENDPOINT", "az": "TEST_AZURITE_ENDPOINT"}[scheme]):
        return urlsplit(given).port
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    if scheme == "s3":
        pytest.importorskip("moto")
        command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    elif program := shutil.which("azurite-blob"):
        command = [program, "--blobHost", "127.0.0.1", "--blobPort", str(port), "--inMemoryPersistence"]
        command += ["--disableTelemetry", "--skipApiVersionCheck", "--silent"]
    else:
        pytest.skip("needs azurite-blob on the PATH, or TEST_AZURITE_ENDPOINT")
    server = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    atexit.register(lambda: (server.kill(), server.wait()))
    for _ in range(1_200):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return port
        time.sleep(0.05)
    raise TimeoutError(f"{command} did not start")


def exchange(port, method, path, headers, body):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
    try:
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        return response.status, {name.lower(): value for name, value in response.getheaders()}, response.read()
    finally:
        connection.close()


def refusal(status, code, more=""):
    return status, {}, f"<Error><Code>{code}</Code>{more}</Error>".encode()


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes
    key: str
    """Empty for a listing. For a bulk delete, too."""
    port: int

    def forward(self):
        return exchange(self.port, self.method, self.path, self.headers, self.body)


class _Proxy(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        bucket = self.server.bucket
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        key = unquote(urlsplit(self.path).path).partition(f"/{bucket.name}")[2][1:]
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path, headers, body, key, bucket.port)
        bucket.requests.append((request.method, key))
        status, headers, body = bucket.meddle(request) or bucket.stumble(request) or request.forward()
        self.send_response_only(status)
        length = headers.get("content-length", 0) if self.command == "HEAD" else len(body)
        for name, value in (headers | {"content-length": length}).items():
            if name not in ("connection", "transfer-encoding"):
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = answer


class LoopbackBucket:
    """A new, empty bucket. Its own methods reach the server directly, and take any key literally."""

    def __init__(self, scheme):
        self.scheme, self.port, self.name = scheme, port_of(scheme), f"test-{os.urandom(6).hex()}"
        self.requests = []
        """The method and key of each request that the product made."""
        self.meddle = lambda request: None
        """May answer a `Request` itself, with a status, headers and a body."""
        self.is_unsteady = False
        """If so, every request meets a 503 at its first try. Some of them have been carried out all the same."""
        self._stumbled, self._carried_out = set(), itertools.cycle([False, True, False])
        self._ask("PUT", query={"restype": "container"} if scheme == "az" else {})
        self._proxy = ThreadingHTTPServer(("127.0.0.1", 0), _Proxy, bind_and_activate=False)
        self._proxy.bucket, self._proxy.request_queue_size = self, 128
        self._proxy.handle_error = lambda *_: None
        self._proxy.server_bind()
        self._proxy.server_activate()
        threading.Thread(target=self._proxy.serve_forever, args=(0.01,), daemon=True).start()
        self.endpoint = f"http://127.0.0.1:{self._proxy.server_port}"

    @property
    def variables(self):
        """Dummy keys and loopback addresses, so that no library looks for a cloud's metadata service."""
        if self.scheme == "az":
            settings = f"AccountName={ACCOUNT};AccountKey={AZURITE_KEY};BlobEndpoint={self.endpoint}/{ACCOUNT};"
            return {"AZURE_STORAGE_CONNECTION_STRING": settings, "AZURE_MSI_ENDPOINT": self.endpoint}
        keys = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_REGION": "us-east-1"}
        addresses = {"AWS_ENDPOINT_URL": self.endpoint, "AWS_METADATA_ENDPOINT": self.endpoint}
        return keys | addresses | {"AWS_EC2_METADATA_DISABLED": "true"}

    def stumble(self, request):
        identity = request.method, request.path, request.key and request.body
        if not self.is_unsteady or identity in self._stumbled:
            self._stumbled.discard(identity)
            return None
        self._stumbled.add(identity)
        if next(self._carried_out):
            request.forward()
        return refusal(503, "SlowDown")

    def use(self, monkeypatch):
        monkeypatch.setattr(bucket_client, "FIRST_PAUSE", timedelta(milliseconds=1))
        prefix = "AZURE_" if self.scheme == "az" else "AWS_"
        for name in [name for name in os.environ if name.startswith(prefix)]:
            monkeypatch.delenv(name)
        for name, value in self.variables.items():
            monkeypatch.setenv(name, value)

    def url(self, key=""):
        return f"{self.scheme}://{self.name}/{key}"

    def put(self, key, content=b"", **headers):
        kind = {"x-ms-blob-type": "BlockBlob"} if self.scheme == "az" else {}
        self._ask("PUT", key, body=content, headers=kind | headers)

    def get(self, key):
        """None if there is no such key."""
        return self._ask("GET", key, may_be_missing=True)[1]

    def headers(self, key):
        return self._ask("HEAD", key)[0]

    def delete(self, key):
        self._ask("DELETE", key)

    def versions(self, prefix=""):
        """Key to tag and time, for one page of keys. Equal answers mean that nothing was written."""
        if self.scheme == "az":
            listing = self._ask("GET", query={"comp": "list", "prefix": prefix, "restype": "container"})[1]
            blobs = etree.fromstring(listing).iter("Blob")
            return {blob.findtext("Name"): blob.findtext("Properties/Etag") for blob in blobs}
        listing = self._ask("GET", query={"list-type": "2", "prefix": prefix, "encoding-type": "url"})[1]
        items = etree.fromstring(listing).iter("{*}Contents")
        return {unquote_plus(item.findtext("{*}Key")): item.findtext("{*}ETag") for item in items}

    def contents(self, prefix=""):
        return {key.removeprefix(prefix): self.get(key) for key in self.versions(prefix)}

    def download(self, folder, prefix=""):
        """Make `folder` a copy, for the checks that read files."""
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for name, content in self.contents(prefix).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        return folder

    def asked(self, method):
        """The keys of such requests, but for our lock and other dot files."""
        keys = (key for each, key in self.requests if each == method and key)
        return sorted(key for key in keys if not key.rpartition("/")[2].startswith("."))

    def close(self):
        self._proxy.shutdown()
        self._proxy.server_close()

    def _ask(self, method, key="", *, query=(), body=b"", headers=(), may_be_missing=False):
        path = f"/{self.name}/{quote(key)}" if key else f"/{self.name}"
        query, headers = (
            urlencode(query, quote_via=quote),
            {"content-type": "application/octet-stream", **dict(headers)},
        )
        if self.scheme == "az":
            path = f"/{ACCOUNT}{path}"
            headers |= {"x-ms-date": formatdate(usegmt=True), "x-ms-version": "2023-11-03"}
            lines = [method, "", "", str(len(body) or ""), "", headers["content-type"], *[""] * 6]
            lines += sorted(f"{name}:{value}" for name, value in headers.items() if name.startswith("x-ms-"))
            lines += [f"/{ACCOUNT}{path}", *sorted(map(":".join, parse_qsl(query, keep_blank_values=True)))]
            signature = hmac.digest(base64.b64decode(AZURITE_KEY), "\n".join(lines).encode(), "sha256")
            headers["authorization"] = f"SharedKey {ACCOUNT}:{base64.b64encode(signature).decode()}"
        else:
            headers["authorization"] = _AWS_AUTHORIZATION
        status, headers, body = exchange(self.port, method, f"{path}?{query}".rstrip("?"), headers, body or None)
        if may_be_missing and status == 404:
            return headers, None
        assert status < 300, (method, key, status, body)
        return headers, body


class FolderHome:
    """The plain part of `LoopbackBucket`, on a folder."""

    scheme = "folder"

    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True)

    def url(self, key=""):
        return str(self.root / key)

    def put(self, key, content=b""):
        (self.root / key).parent.mkdir(parents=True, exist_ok=True)
        (self.root / key).write_bytes(content)

    def get(self, key):
        return (self.root / key).read_bytes()

    def delete(self, key):
        (self.root / key).unlink()

    def versions(self, prefix=""):
        files = {path.relative_to(self.root).as_posix(): path for path in self.root.rglob("*") if path.is_file()}
        return {
            key: (path.stat().st_ino, path.stat().st_ctime_ns) for key, path in files.items() if key.startswith(prefix)
        }

    def close(self):
        pass

    contents = LoopbackBucket.contents
    download = LoopbackBucket.download


def new_home(scheme, folder, monkeypatch):
    """The caller closes it."""
    if scheme == "folder":
        return FolderHome(folder)
    pytest.importorskip("obstore")
    made = LoopbackBucket(scheme)
    made.use(monkeypatch)
    return made


def _in_use(scheme, monkeypatch):
    made = new_home(scheme, None, monkeypatch)
    yield made
    made.close()


@pytest.fixture
def s3(monkeypatch):
    yield from _in_use("s3", monkeypatch)


@pytest.fixture
def azure(monkeypatch):
    yield from _in_use("az", monkeypatch)


@pytest.fixture(params=["s3", "az"])
def bucket(request, monkeypatch):
    yield from _in_use(request.param, monkeypatch)


@pytest.fixture(params=["folder", "s3", "az"])
def home(request, monkeypatch, tmp_path):
    """Each kind of place that a set can be published to."""
    if request.param == "folder":
        yield FolderHome(tmp_path / "home")
    else:
        yield from _in_use(request.param, monkeypatch)
