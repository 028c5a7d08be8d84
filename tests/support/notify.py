"""IndexNow, Google and a ping endpoint on loopback. Each refuses a request that is not of the documented form."""

import base64
import json
import re
import threading
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from hugesitemap.domain.notify import NotifySettings

KEY = "5ec2e7a1b9c04d3f8e6a"
ACCOUNT = "sitemaps@project.example"
TOKEN = "access-token"
DROP = "drop the connection"


@cache
def _private_key():
    return rsa.generate_private_key(65537, 2048)


class Services(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = {"indexnow": [], "token": [], "webmasters": [], "ping": []}
        """The next answers of each service: a status, a status with headers, or DROP. After them, all is well."""
        self.asked = dict.fromkeys(self.script, 0)
        self.read_key_file = lambda url: KEY
        self.bad_urls = set()
        """IndexNow answers 422 to a request that holds one."""
        self.submissions, self.sitemaps, self.pings, self.malformed = [], [], [], []

    @property
    def urls(self):
        return [url for submission in self.submissions for url in submission["urlList"]]

    def settings(self, **others):
        endpoints = {
            "indexnow_endpoint": f"{self.url}/indexnow",
            "search_console_endpoint": f"{self.url}/webmasters/v3/",
        }
        return NotifySettings(**{"indexnow_key": KEY, **endpoints, **others})

    def ping_template(self):
        return f"{self.url}/ping?token=hush&sitemap={{sitemap}}"

    def write_credentials(self, path):
        formats = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        key = _private_key().private_bytes(*formats).decode()
        account = {"type": "service_account", "client_email": ACCOUNT, "private_key": key}
        path.write_text(json.dumps({**account, "token_uri": f"{self.url}/token"}))
        return path


@contextmanager
def running_services():
    with Services() as services:
        threading.Thread(target=services.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield services
        finally:
            services.shutdown()
    assert not services.malformed


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        service = re.split("[/?]", self.path)[1]
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.asked[service] += 1
        script = self.server.script[service]
        answer = script.pop(0) if script else 200
        if answer == DROP:
            return
        status, headers = answer if isinstance(answer, tuple) else (answer, {})
        # Some services echo the request, secrets and all.
        reply = self.path.encode() + self.body
        if status < 300:
            try:
                status, reply = getattr(self, service)(status)
            except (AssertionError, KeyError, ValueError, InvalidSignature) as fault:
                self.server.malformed.append(repr(fault))
                status = 400
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(reply)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_POST = do_PUT = serve

    def log_message(self, *_):
        pass

    def indexnow(self, status):
        assert (self.command, self.headers["Content-Type"]) == ("POST", "application/json; charset=utf-8")
        form = json.loads(self.body)
        assert form.keys() - {"keyLocation"} == {"host", "key", "urlList"}
        assert re.fullmatch("[A-Za-z0-9-]{8,128}", form["key"])
        assert 1 <= len(form["urlList"]) <= 10_000
        key_file = urlsplit(form.get("keyLocation", f"https://{form['host']}/{form['key']}.txt"))
        assert key_file.netloc == form["host"]
        folder = re.escape(form["host"] + key_file.path.rpartition("/")[0])
        assert all(map(re.compile(f"https?://{folder}/").match, form["urlList"]))
        if self.server.read_key_file(key_file.geturl()) != form["key"]:
            return 403, b'{"errorCode": "SiteVerificationNotCompleted"}'
        if self.server.bad_urls.intersection(form["urlList"]):
            return 422, b""
        self.server.submissions.append(form)
        return status, b""

    def token(self, status):
        assert (self.command, self.headers["Content-Type"]) == ("POST", "application/x-www-form-urlencoded")
        form = parse_qs(self.body.decode())
        assert form["grant_type"] == ["urn:ietf:params:oauth:grant-type:jwt-bearer"]
        signed, _, signature = form["assertion"][0].rpartition(".")
        _private_key().public_key().verify(_decoded(signature), signed.encode(), padding.PKCS1v15(), hashes.SHA256())
        claims = json.loads(_decoded(signed.partition(".")[2]))
        assert (claims["iss"], claims["scope"]) == (ACCOUNT, "https://www.googleapis.com/auth/webmasters")
        return status, json.dumps({"access_token": TOKEN, "expires_in": 3600}).encode()

    def webmasters(self, status):
        assert (self.command, self.body, self.headers["Authorization"]) == ("PUT", b"", f"Bearer {TOKEN}")
        found = re.fullmatch("/webmasters/v3/sites/([^/:]+)/sitemaps/([^/:]+)", self.path)
        assert found
        self.server.sitemaps.append((unquote(found[1]), unquote(found[2])))
        return status, b""

    def ping(self, status):
        assert self.command == "GET"
        self.server.pings += parse_qs(urlsplit(self.path).query)["sitemap"]
        return status, b""


def _decoded(text):
    return base64.urlsafe_b64decode(text + "==")
