"""Real builds of React and Vue, and pages that bring a browser down."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest
from support.web import Reply, Site, crawl, page

from hugesitemap.adapters.web.rendering import chromium

pytestmark = pytest.mark.slow


def item(title, *links, **more):
    return Reply(json.dumps({"title": title, "text": title, "images": ["/a.png"], "links": links, **more}))


@pytest.mark.skipif("TEST_NODE_MODULES" not in os.environ, reason="needs Vite, React and Vue in TEST_NODE_MODULES")
@pytest.mark.parametrize("framework", ["react", "vue"])
def test_an_app_is_listed_whole_and_one_edit_moves_one_date(tmp_path, framework):
    source = shutil.copytree(Path(__file__).parent / "apps" / framework, tmp_path / "app")
    (source / "node_modules").symlink_to(os.environ["TEST_NODE_MODULES"])
    subprocess.run([source / "node_modules/.bin/vite", "build", "--logLevel", "error", source], check=True)
    with Site() as site:
        site.fallback = Reply((source / "dist/index.html").read_bytes(), headers={"ETag": '"shell"'})
        site.pages = {
            **{f"/assets/{js.name}": Reply(js.read_bytes(), type="text/javascript") for js in source.glob("dist/*/*")},
            "/api/home.json": item("Seeds", "/items/kale", "/items/draft", "/items/gone", "/team", "/typo"),
            "/api/kale.json": item("Kale", "/items/leek"),
            "/api/leek.json": item("Leek"),
            "/api/history.json": item("History"),
            "/api/draft.json": item("Draft", hidden=True),
            "/api/gone.json": Reply(status=404),
        }
        first = crawl(tmp_path, site.url, render="auto", workers=2)
        site.pages["/api/leek.json"] = item("Leek, now cheaper")
        second = crawl(tmp_path, site.url, render="auto", workers=2)
    assert first.paths == second.paths == {"/", "/about", "/items/kale", "/items/leek", "/items/history"}
    assert [path for path in first.paths if first.entries[path] != second.entries[path]] == ["/items/leek"]
    assert "/a.png" not in site.paths()


def test_a_page_that_loops_or_hogs_memory_costs_that_page_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(chromium, "_MOST_TAB_BYTES", 400 * 2**20)
    scripts = {
        "/loops": "for (;;);",
        "/hogs": "const all = []; for (;;) all.push(new Array(1e6).fill(1.5))",
        "/hogs-buffers": "const all = []; while (all.length < 99) all.push(new Uint8Array(1e7).fill(1)); for (;;);",
        "/loops-on-leaving": "onpagehide = () => { for (;;); }",
        "/ticks": "setInterval(() => (document.querySelector('p').textContent = Date.now()), 10)",
    }
    with Site() as site:
        for at, (path, script) in enumerate(scripts.items()):
            site.pages[path] = page(text=f"<p>{path}</p><script>{script}</script>")
            site.pages[f"/after/{at}"] = page(text=f"<script>document.write('<p>After {at}')</script>")
        site.pages["/"] = page(*site.pages)
        crawled = crawl(tmp_path, site.url, render="auto", workers=1, timeout=5)
    faults = {url.removeprefix(site.url): fault for url, fault, _ in crawled.result.tally.broken_links}
    assert faults == {
        "/loops": "its scripts were still running after 5 s",
        "/hogs": "its tab crashed or ran out of memory",
        "/hogs-buffers": "its tab crashed or ran out of memory",
    }
    assert crawled.paths == site.pages.keys() - faults.keys()


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_no_browser_outlives_the_run(tmp_path, ending):
    looping = threading.Event()
    with Site() as site:
        site.pages = {
            "/": page(text="<script>fetch('/begun').then(() => { for (;;); })</script>"),
            "/begun": lambda _: looping.set() or Reply(),
        }
        command = [sys.executable, "-m", "hugesitemap", "crawl", site.url, "--render", "-o", tmp_path / "sitemap.xml"]
        with subprocess.Popen(command) as run:
            assert looping.wait(60)
            time.sleep(0.3)
            children = psutil.Process(run.pid).children(recursive=True)
            run.send_signal(ending)
    assert len(children) > 3
    deadline = time.monotonic() + 20
    while (alive := [child for child in children if runs(child)]) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert alive == []


def runs(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
