"""Small projects for site builders. Each function builds `pages` (name to text) into `folder/public`."""

import json
import os
import subprocess
from pathlib import Path

from support.cli import write

HIDDEN = "hidden"
"""The page that is marked noindex."""
NOINDEX = '<meta name="robots" content="noindex">'


def run(folder, *command):
    quiet = {
        "NO_UPDATE_NOTIFIER": "1",
        "DOCUSAURUS_NO_PERSISTENT_CACHE": "true",
        "HUGO_CACHEDIR": str(folder / "cache"),
    }
    done = subprocess.run(command, cwd=folder, env=os.environ | quiet, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr


def by_hand(folder, url, pages):
    """Stands in for a builder, with a menu and an asset name that differ from build to build."""
    menu = "".join(f'<a href="/{name}/">{name}</a>' for name in pages)
    for name, text in {**pages, "": "Home"}.items():
        head = f'<title>{name}</title><script src="/{folder.name}.js"></script>{NOINDEX * (name == HIDDEN)}'
        write(folder / "public" / name / "index.html", f"{head}<nav>{menu}</nav><main>{text}</main>")
    write(folder / "public/404.html", "Not found")
    entries = "".join(f"<url><loc>{url}{path}</loc></url>" for path in ["", *(f"{name}/" for name in pages)])
    write(
        folder / "public/sitemap.xml", f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
    )


def mkdocs(folder, url, pages):
    theme = {"name": "material", "font": False, "features": ["navigation.footer"]}
    write(folder / "mkdocs.yml", json.dumps({"site_name": "Site", "site_url": url, "theme": theme}))
    for name, text in {**pages, "index": "Home"}.items():
        write(folder / f"docs/{name}.md", f"# {name}\n\n{text}\n\n{NOINDEX * (name == HIDDEN)}\n")
    run(folder, "mkdocs", "build", "--site-dir", "public")


def hugo(folder, url, pages):
    write(folder / "config.toml", f'baseURL = "{url}"\ntitle = "Site"\ndisableKinds = ["taxonomy", "term"]')
    layout = """<!doctype html><title>{{ .Title }}</title><link rel="canonical" href="{{ .Permalink }}">
{{ with resources.FromString "site.css" (printf "/* %d */" now.UnixNano) | fingerprint }}
<link rel="stylesheet" href="{{ .RelPermalink }}">{{ end }}{{ if .Params.hidden }}NOINDEX{{ end }}
<div class="sidebar">{{ range site.RegularPages }}<a href="{{ .RelPermalink }}">{{ .Title }}</a>{{ end }}</div>
<h1>{{ .Title }}</h1>{{ .Content }}<p>Built on {{ now.Format "2006-01-02 15:04:05.000" }}</p>"""
    for name in ("_default/single", "_default/list", "404"):
        write(folder / f"layouts/{name}.html", layout.replace("NOINDEX", NOINDEX))
    for name, text in pages.items():
        front = {"title": name, "date": "2020-01-02", "hidden": name == HIDDEN, "aliases": [f"/old-{name}"]}
        write(folder / f"content/{name}.md", f"{json.dumps(front)}\n{text}\n")
    run(folder, "hugo")


def sphinx(folder, url, pages):
    settings = {"html_baseurl": url, "extensions": ["sphinx_sitemap"], "sitemap_url_scheme": "{link}"}
    settings |= {"html_last_updated_fmt": "%c", "html_use_index": False}
    write(folder / "conf.py", "".join(f"{key} = {value!r}\n" for key, value in settings.items()))
    write(folder / "index.rst", "Home\n====\n\n.. toctree::\n   :hidden:\n   :glob:\n\n   *\n")
    for name, text in pages.items():
        meta = ".. meta::\n   :robots: noindex\n\n" * (name == HIDDEN)
        write(folder / f"{name}.rst", f"{meta}{name}\n{'=' * len(name)}\n\n{text}\n")
    run(folder, "sphinx-build", ".", "public")


def docusaurus(folder, url, pages):
    modules = Path(os.environ["TEST_DOCUSAURUS_MODULES"])
    preset = ["classic", {"docs": {"routeBasePath": "/"}, "blog": False}]
    config = {"title": "Site", "url": url.rstrip("/"), "baseUrl": "/", "presets": [preset]}
    write(folder / "docusaurus.config.js", f"module.exports = {json.dumps(config)}")
    write(folder / "package.json", '{"private": true}')
    (folder / "node_modules").symlink_to(modules)
    for name, text in {**pages, "index": "Home"}.items():
        head = '<head><meta name="robots" content="noindex" /></head>' * (name == HIDDEN)
        write(folder / f"docs/{name}.md", f"# {name}\n\n{text}\n\n{head}\n")
    run(folder, modules / ".bin/docusaurus", "build", "--out-dir", "public", "--no-minify")
