"""What scripts build, and what they may not do. Starting a browser is dear, so each crawl serves many tests."""

import asyncio
import json
import socket

import pytest
from support.web import Proxy, Reply, Site, crawl, page

from hugesitemap.adapters.web.rendering.other_hosts import OtherHosts
from hugesitemap.domain.crawl.settings import CrawlSettings
from hugesitemap.domain.errors import ConfigurationError, SourceError
from hugesitemap.domain.web.response import FetchError

pytestmark = pytest.mark.slow

SITE = "http://www.shop.test"
LONG = "<p>" + "Some words. " * 60
SHELL = Reply('<title>App</title><div id=root></div><script src="/app.js"></script>', headers={"ETag": '"1"'})


def app(routes, unknown="show('<h1>Lost?</h1>Nothing at ' + location.pathname)"):
    """A script that runs the route's code. `show` fills the page and `head` adds to its head."""
    cases = "".join(f"case {json.dumps(path)}: {{ {code}; break }}" for path, code in routes.items())
    return Reply(
        "const show = (html) => (root.innerHTML = html);"
        "const head = (html) => document.head.insertAdjacentHTML('beforeend', html);"
        f"(async () => {{ switch (location.pathname) {{ {cases} default: {unknown} }} }})()",
        type="text/javascript",
    )


def linking(*paths):
    return f"show({json.dumps('Welcome' + ''.join(f'<a href={path}>x</a>' for path in paths))})"


def post(path, body):
    return f"await fetch('{path}', {{ method: 'POST', body: {json.dumps(json.dumps(body))} }})"


@pytest.fixture(scope="module")
def visited(tmp_path_factory):
    """A public site, reached by its name through a proxy, and a private server beside it."""
    with Site() as site, Site() as private, Proxy(site) as proxy:
        routes = {
            "/data": "show(await (await fetch('/api/data')).text())",
            "/timer": f"show('Hello'); setTimeout(() => {linking('/after-timer')}, 300)",
            "/after-timer": "show('Late')",
            "/in-view": f"show('Hello'); new IntersectionObserver(() => {linking('/after-view')}).observe(root)",
            "/after-view": "show('Seen')",
            "/after-data": "show('Found')",
            "/component": "root.attachShadow({ mode: 'closed' }).innerHTML = 'Mine <a href=/in-shadow>x</a>'",
            "/in-shadow": "show('Shadow')",
            "/hidden": "show('Hidden'); head('<meta name=robots content=noindex>')",
            "/copy": "show('Copy'); head('<link rel=canonical href=/data>')",
            "/dated": "show('Dated'); head('<meta property=article:modified_time content=2020-03-04>');"
            "head('<link rel=alternate hreflang=de href=https://de.shop.test/>')",
            "/leaves": "location.replace('/landing')",
            "/routes-on": "history.replaceState(null, '', '/routed'); show('Routed')",
            "/landing": "show('Landing')",
            "/routed": "show('Routed')",
            "/tidies": "history.replaceState(null, '', '/tidies/?page=1'); show('Tidy')",
            "/says-so": "show('<h1>404 - Page not found</h1>')",
            "/items/sold": "await fetch('/api/sold'); show('Sold out')",
            "/items/closed": "await fetch('/api/closed'); show('Not for you')",
            "/api-down": "await fetch('/api/down').catch(() => {}); show('Something went wrong')",
            "/remembers": "show(localStorage.seen || document.cookie ? '<a href=/came-back>x</a>' : 'New')",
            "/graphql": f"show(await ({post('/api/graph', {'query': 'query { name }'})}).text())",
            "/busy": f"""
                show(`<img src=/a.png><video src=/a.mp4 autoplay></video><iframe src=/framed></iframe>{LONG}
                    <style>@font-face {{ font-family: F; src: url(/a.woff2) }} p {{ font-family: F }}</style>
                    <form action=/submitted><button id=send></button></form>`);
                send.click(); document.forms[0].submit(); open('/popup'); navigator.sendBeacon('/beacon');
                alert('Hello');
                new WebSocket('{private.url.replace("http", "ws")}');
                new Worker(URL.createObjectURL(new Blob(["fetch('{private.url}/by-worker')"])));
                await Promise.allSettled([
                    (async () => {post("/api/graph?acts", {"query": "mutation { drop }"})})(),
                    fetch('/api/item', {{ method: 'DELETE' }}), fetch('/closed/data'), fetch('/logout'),
                    fetch('{private.url}/directly'), fetch('http://localhost:{private.server_port}/by-name'),
                    fetch('/api/bounce'), fetch('http://cdn.test/open'),
                ])""",
        }
        routes["/"] = "localStorage.seen = 1; document.cookie = 'a=1';" + linking(
            *(path for path in routes if path not in ("/in-shadow", "/landing") and "after" not in path),
            "/unknown",
        )
        site.fallback = SHELL
        site.pages = {
            "/app.js": app(routes),
            "/robots.txt": Reply("User-agent: *\nDisallow: /closed"),
            "/sitemap.xml": Reply(status=404),
            "/api/data": Reply("Data <a href=/after-data>x</a>"),
            "/api/sold": Reply(status=404),
            "/api/closed": Reply(status=403),
            "/api/down": Reply(status=500),
            "/api/graph": Reply("Graph"),
            "/api/bounce": Reply(status=302, headers={"Location": f"{private.url}/by-redirect"}),
        }
        options = {"proxies": [proxy.url], "direct": False, "headers": {"X-Pass": "secret"}, "workers": 1}
        crawled = crawl(tmp_path_factory.mktemp("out"), SITE, render="auto", **options)
        yield crawled, site, private, proxy


def test_what_is_listed_comes_from_the_settled_pages(visited):
    assert visited[0].paths == {
        *("/", "/data", "/after-data", "/timer", "/after-timer", "/component", "/in-shadow", "/dated"),
        *("/landing", "/routed", "/tidies", "/remembers", "/graphql", "/busy", "/in-view", "/after-view"),
    }


def test_dates_and_alternates_come_from_the_settled_page(visited):
    assert visited[0].entries["/dated"].keys() == {"lastmod", "{http://www.w3.org/1999/xhtml}link"}
    assert visited[0].entries["/dated"]["lastmod"] == "2020-03-04"


def test_missing_pages_and_failing_data_are_told_apart(visited):
    faults = {url.removeprefix(SITE): fault for url, fault, _ in visited[0].result.tally.broken_links}
    assert faults.pop("/api-down") == f"its scripts need {SITE}/api/down: it answers 500"
    assert faults.pop("/items/closed") == "it answers 403"
    assert faults.keys() == {"/unknown", "/says-so", "/items/sold"}


def test_nothing_is_submitted_and_no_picture_or_font_is_loaded(visited):
    asked = [(request.method, request.path) for request in visited[1].log]
    unwanted = ("/a.", "/framed", "/submitted", "/popup", "/beacon", "/api/item", "/closed", "/logout", "/favicon")
    assert [path for _, path in asked if path.startswith(unwanted)] == []
    assert [each for each in asked if each[0] != "GET"] == [("POST", "/api/graph")]
    assert sum(f"tried to POST to {SITE}/api/graph," in each for each in visited[0].result.warnings) == 1


def test_each_page_and_the_script_are_fetched_once(visited):
    paths = [path for path in visited[1].paths() if path != "/api/down"]
    assert sorted(paths) == sorted(set(paths))


def test_our_headers_go_only_to_the_site(visited):
    sent = {(request.host, request.headers["X-Pass"]) for request in visited[1].log}
    assert sent == {("www.shop.test", "secret"), ("cdn.test", None)}


def test_a_public_site_reaches_no_private_address(visited):
    _, site, private, proxy = visited
    assert "/api/bounce" in site.paths()
    assert private.log == []
    assert {request.host for request in proxy.log} == {"www.shop.test", "cdn.test"}


def test_a_name_that_leads_to_a_private_address_is_reached_only_from_a_private_site(monkeypatch):
    def look_up(host, port, *_, **__):
        """The public address only tells what kind of site this is. Nothing connects to it."""
        address = "93.184.216.34" if host == "www.shop.test" else "127.0.0.1"
        return [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", (address, port))]

    async def fetch_from(site_url):
        hosts = OtherHosts(CrawlSettings(site_url))
        try:
            url = f"http://api.other.test:{private.server_port}/"
            return (await hosts.fetch("GET", url, headers={}, body=None, max_bytes=9)).status
        except FetchError as error:
            return str(error)
        finally:
            await hosts.close()

    monkeypatch.setenv("no_proxy", "*")
    with Site({"/": Reply()}) as private:
        monkeypatch.setattr(socket, "getaddrinfo", look_up)
        assert (asyncio.run(fetch_from(SITE)), private.log) == ("it is a private address", [])
        assert asyncio.run(fetch_from("http://staging.shop.test")) == 200


def test_an_app_that_shows_its_home_page_for_unknown_addresses_keeps_its_home_page(tmp_path):
    with Site({"/": Reply(status=302, headers={"Location": "/en/"})}) as site:
        site.fallback = SHELL
        site.pages["/app.js"] = app({"/real": "show('Real')"}, unknown=linking("/real", "/typo"))
        assert crawl(tmp_path, site.url, render="always", workers=1, use_sitemaps=False).paths == {"/en/", "/real"}


def test_auto_renders_the_pages_whose_scripts_matter(tmp_path):
    def whole(script, *links):
        return page(*links, text=LONG, head=f'<script defer src="/{script}.js"></script>')

    with Site() as site:
        plain, listing = [f"/plain/{number}" for number in range(12)], [f"/list/{name}" for name in "abcdef"]
        site.pages = {
            "/": page(*plain, *listing),
            "/counter.js": Reply("fetch('/seen' + location.pathname)", type="text/javascript"),
            "/more.js": Reply(
                "document.body.innerHTML += `<a href=/more/${location.pathname.at(-1)}>x</a>`", type="text/javascript"
            ),
            **dict.fromkeys(plain, whole("counter")),
            **dict.fromkeys(listing, whole("more")),
            **{f"/more/{name}": page(text=name) for name in "abcdef"},
        }
        crawled = crawl(tmp_path, site.url, render="auto", workers=2, delay=0.02)
    assert crawled.paths == {path for path in site.pages if not path.endswith(".js")}
    assert len([path for path in site.paths() if path.startswith("/seen/")]) == 2
    assert site.log[-1].time - site.log[1].time >= 0.02 * (len(site.log) - 3)


def test_a_shell_whose_script_is_closed_to_us_is_refused_with_the_cause(tmp_path):
    site = Site({"/": SHELL, "/robots.txt": Reply("User-agent: *\nDisallow: /app.js")})
    with site, pytest.raises(SourceError, match=r"stays empty .*/app\.js was not fetched, as robots\.txt"):
        crawl(tmp_path, site.url, render="auto")


@pytest.mark.parametrize(("browser", "message"), [("/no/such/chrome", "is not a program"), ("false", "cannot start")])
def test_a_browser_that_does_not_run_is_named(tmp_path, browser, message):
    with Site({"/": SHELL}) as site, pytest.raises(ConfigurationError, match=message):
        crawl(tmp_path, site.url, render="auto", browser=browser)
