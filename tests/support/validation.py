"""Small sitemaps written out by hand, and a web server that answers from a table."""

import threading
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from hugesitemap.domain.sitemap.extensions import NAMESPACES

SITE = "https://example.com"
XMLNS = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'


def url(loc="/a", more=""):
    return f"<url><loc>{SITE + loc if loc.startswith('/') else loc}</loc>{more}</url>"


def urlset(*entries):
    """The first entry is on line 3."""
    body = "".join(f"{entry}\n" for entry in entries)
    used = "".join(f' xmlns:{prefix}="{name}"' for prefix, name in NAMESPACES.items() if f"<{prefix}:" in body)
    return f"{DECLARATION}<urlset {XMLNS}{used}>\n{body}</urlset>\n"


def index(*names, site=SITE):
    locs = (name if ":" in name else f"{site}/{name}" for name in names)
    body = "".join(f"<sitemap><loc>{loc}</loc></sitemap>\n" for loc in locs)
    return f"{DECLARATION}<sitemapindex {XMLNS}>\n{body}</sitemapindex>\n"


def rss(*items):
    channel = f"<title>T</title><link>{SITE}/</link>\n{''.join(items)}"
    return f'{DECLARATION}<rss version="2.0"><channel>{channel}</channel></rss>'


def tags(prefix, **values):
    return "".join(f"<{prefix}:{name}>{value}</{prefix}:{name}>" for name, value in values.items())


def link(code, href):
    return f'<xhtml:link rel="alternate" hreflang="{code}" href="{SITE + href if href[0] == "/" else href}"/>'


def days_from_now(days):
    return (datetime.now(timezone.utc) + timedelta(days)).isoformat(timespec="seconds")


def news(age_in_days=0, language="en"):
    publication = tags("news", name="Daily", language=language)
    return tags(
        "news", news=tags("news", publication=publication, publication_date=days_from_now(-age_in_days), title="T")
    )


def write_set(folder, files):
    """`files` is the content of sitemap.xml, or a mapping of names to contents. Returns the path of the first."""
    files = files if isinstance(files, dict) else {"sitemap.xml": files}
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return str(folder / next(iter(files)))


def codes(validation):
    return {finding.code for finding in validation.findings}


@contextmanager
def serving():
    """Fill `.pages` with path to body, (status, headers, body) or a list of those in turn. `.asked` is the log."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            server.headers.append(self.headers)
            answer = server.pages.get(self.path, (404, {}, "<html>Not found</html>"))
            answer = answer.pop(0) if isinstance(answer, list) else answer
            if answer is None:
                return
            status, headers, body = answer if isinstance(answer, tuple) else (200, {}, answer)
            body = body.encode() if isinstance(body, str) else body
            self.send_response(status)
            for name, value in {"Content-Type": "text/html", "Content-Length": len(body), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pages, server.asked, server.url = {}, [], f"http://127.0.0.1:{server.server_port}"
        server.headers = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
