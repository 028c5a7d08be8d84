"""Modes, .htaccess and robots.txt: what a visitor cannot or should not fetch is not listed."""

import errno
import os
import re
import sys

import pytest
from support.runs import URL, from_tree, paths_in
from support.sitemaps import make_tree

from hugesitemap import DirectoryRequest, FilterSpec, GenerateRequest, SitemapError, generate_sitemap
from hugesitemap.adapters.filesystem import folders
from hugesitemap.composition import explain_path
from hugesitemap.domain.htaccess import Access

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs file modes")
CLOSED = [
    "Require all denied",
    "deny from all",
    "\ufeffOrder Deny,Allow\r\nDeny from ALL\r\nAllow from 10.0.0.1\r\n",
    "Order allow,deny",
    "AuthType Basic\nAuthUserFile /etc/users\nRequire valid-user",
    "Require ip 10.0.0.0/8",
    "<IfModule authz_core>\nRequire all denied\n</IfModule>\n<IfModule !authz_core>\nDeny from all\n</IfModule>",
    '<Files "*">\nDeny from all\n</Files>',
    "<Limit GET POST>\nRequire user admin\n</Limit>",
    "RewriteEngine on\nRewriteRule .* - [F,L]",
    "RedirectMatch 403 ^.*$",
    "<If \"%{REMOTE_ADDR} != '10.0.0.1'\">\nRequire all denied\n</If>",
    "<If \"! (-R '10.0.0.0/8' || -R '::1')\">\nRequire valid-user\n</If>",
    "<If \"-R '10.0.0.0/8'\">\nRequire all granted\n</If>\n<Else>\nRequire valid-user\n</Else>",
    "RewriteCond %{REMOTE_ADDR} !^10\\.\nRewriteCond %{REMOTE_ADDR} !=::1\nRewriteRule ^ - [F]",
]
OPEN = [
    "",
    "# Deny from all\nOptions -Indexes",
    "Order allow,deny\nAllow from all\nDeny from 10.0.0.1",
    "<RequireAll>\nRequire all granted\nRequire not ip 10.0.0.1\n</RequireAll>",
    "Require valid-user\nSatisfy any\nOrder allow,deny\nAllow from all\nDeny from env=staging",
    "<Files wp-login.php>\nRequire valid-user\n</Files>",
    "<LimitExcept GET POST>\nDeny from all\n</LimitExcept>",
    "<If \"%{HTTP_HOST} == 'staging'\">\nRequire valid-user\n</If>",
    "<If \"%{HTTP_HOST} == 'www'\">\n</If>\n<Else>\nRequire valid-user\n</Else>",
    "<If \"-R '10.0.0.0/8'\">\nRequire all denied\n</If>",
    "<If \"%{REMOTE_ADDR} != '::1' && %{REQUEST_URI} =~ /admin/\">\nRequire all denied\n</If>",
    "RewriteCond %{REMOTE_ADDR} ^10\\.\nRewriteRule .* - [F]",
    "RewriteCond %{REMOTE_ADDR} !^10\\.\nRewriteCond %{REQUEST_URI} admin\nRewriteRule .* - [F]",
    "RewriteCond %{HTTP_USER_AGENT} bad\nRewriteRule .* - [F]",
    '<FilesMatch "(?<n>[">\nRequire all denied\n</FilesMatch>\n</Files>\n<>\nOrder\nRequire',
]


@pytest.mark.parametrize(("text", "closes"), [*((each, True) for each in CLOSED), *((each, False) for each in OPEN)])
def test_what_an_htaccess_says(text, closes):
    assert bool(Access().under(text.lstrip("\ufeff"), "file").closed_files(["a.html"])) == closes


@pytest.fixture
def root(tmp_path):
    root = make_tree(tmp_path / "www", "open.html", "mine.html", "own/a.html", "staff/a.html", "drafts/a.html", "a.zip")
    root.chmod(0o755)
    (root / "mine.html").chmod(0o600)
    (root / "own").chmod(0o700)
    (root / "staff/.htaccess").write_text(CLOSED[2], encoding="utf-8")
    (root / "robots.txt").write_text("User-agent: *\nDisallow: /drafts/\nDisallow: /*.zip$\n")
    return root


@posix
def test_what_is_closed_is_left_out_and_counted(root):
    result = from_tree(root)
    assert paths_in(result) == ["", "open.html", "robots.txt"]
    assert result.skipped == {"owner_only": 2, "htaccess": 1, "robots_txt": 3}
    assert paths_in(from_tree(root, filters={"patterns": ["!*", "!*/", "!*.html"]})) == paths_in(result)
    assert from_tree(root, directory={"respect_permissions": False, "respect_robots": False}).url_count == 11


@posix
@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("mine.html", "only its owner"),
        ("own/a.html", "its folder own/ is left out: only its owner"),
        ("staff/a.html", "staff/.htaccess denies"),
        ("a [1].SQL", "a database dump"),
        ("cgi-bin/a", "a server-side script"),
        ("google0123456789abcdef.html", "verification"),
    ],
)
def test_explain_gives_the_cause_and_a_pattern_that_undoes_it(root, path, cause):
    make_tree(root, path)

    def explained(*patterns):
        spec, directories = FilterSpec(patterns=patterns), [DirectoryRequest(root, URL)]
        return explain_path(
            GenerateRequest(URL, root / "s.xml", directories=directories, filter_spec=spec), root / path
        )[0]

    assert cause in explained().reason
    pattern = re.search("pattern '(.*?)'", explained().reason)[1]
    assert explained(pattern).url.removeprefix(URL) in paths_in(from_tree(root, filters={"patterns": [pattern]}))


@posix
def test_modes_say_nothing_under_a_root_that_is_private_itself(root):
    root.chmod(0o700)
    assert {"mine.html", "own/a.html"} < set(paths_in(from_tree(root)))


@posix
def test_a_group_may_be_the_web_server_and_a_folder_need_not_be_listable(root):
    (root / "mine.html").chmod(0o640)
    (root / "own").chmod(0o711)
    assert "owner_only" not in from_tree(root).skipped


@posix
def test_another_users_private_folder_fails_nothing(root, monkeypatch):
    real_open = os.open

    def refusing_open(path, *arguments, **keywords):
        if str(path).endswith("own/"):
            raise OSError(errno.EACCES, "Permission denied")
        return real_open(path, *arguments, **keywords)

    monkeypatch.setattr(os, "open", refusing_open)  # Modes do not stop root, who runs CI.
    assert from_tree(root).skipped["owner_only"] == 2


@pytest.mark.parametrize(
    ("name", "text", "remedy"),
    [("robots.txt", "User-agent: *\nDisallow: /", "respect_robots"), (".htaccess", CLOSED[0], "respect_permissions")],
)
def test_a_site_that_is_closed_altogether_is_refused_with_the_way_through(tmp_path, name, text, remedy):
    root = make_tree(tmp_path / "www", "a.html")
    (root / name).write_text(text)
    with pytest.raises(SitemapError, match=f"no URLs.*{remedy} = false"):
        from_tree(root)


def test_an_htaccess_may_close_or_open_single_files(tmp_path):
    root = make_tree(tmp_path / "www", "a.csv", "a.html", "up/b.png", "up/b.html", "up/c/d.png", "up/c/d.txt")
    (root / ".htaccess").write_text("<Files *.csv>\nRequire all denied\n</Files>")
    (root / "up/.htaccess").write_text('Deny from all\n<FilesMatch "\\.png$">\nAllow from all\n</FilesMatch>')
    result = from_tree(root)
    assert (paths_in(result), result.skipped["htaccess"]) == (["", "a.html", "up/b.png", "up/c/d.png"], 3)


@pytest.mark.parametrize(("served_at", "count"), [("en/my%20docs/", 2), ("manual/", 4)])
def test_rules_above_a_tree_bind_it_if_its_path_ends_as_its_url_does(tmp_path, served_at, count):
    root = make_tree(tmp_path / "www/en/my docs", "a.csv", "a.html", "b.html")
    (tmp_path / "www/robots.txt").write_text("User-agent: *\nDisallow: /*/b.html")
    (tmp_path / "www/en/.htaccess").write_text("<Files *.csv>\nRequire all denied\n</Files>")
    request = GenerateRequest(URL, tmp_path / "out/s.xml", directories=[DirectoryRequest(root, URL + served_at)])
    assert generate_sitemap(request).url_count == count
    (tmp_path / "www/.htaccess").write_text("Require valid-user")
    if count == 2:
        assert "www/.htaccess denies" in explain_path(request, root / "a.html")[0].reason
        with pytest.raises(SitemapError, match=r"no URLs.*respect_permissions = false"):
            generate_sitemap(request)


@pytest.mark.skipif(sys.platform != "linux", reason="stands a link in for a junction")
def test_a_junction_that_leads_back_up_is_not_followed_for_ever(tmp_path, monkeypatch):
    root = make_tree(tmp_path / "www", "a/page")
    (root / "a/up").symlink_to("..")
    monkeypatch.setattr(folders, "_HAS_JUNCTIONS", True)
    monkeypatch.setattr(folders.FolderReader, "_sort_out", lambda _, names, __, ___, found: found.extend(names))
    result = from_tree(root)
    assert (paths_in(result), result.skipped) == (["", "a/", "a/page"], {"link_loop": 1})
