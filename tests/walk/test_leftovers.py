"""What the built-in rules leave out by name, and how a user takes it back."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.runs import URL, from_tree, paths_in
from support.sitemaps import make_tree

from hugesitemap.domain.leftovers import Leftover, leftovers_among

FILES = {
    Leftover.HIDDEN: ".env .DS_Store .htpasswd desktop.ini",
    Leftover.CREDENTIALS: "id_rsa id_ed25519.old cert.p12 site.pfx a.pem a.key server.key.gpg prod.env app.env.local "
    "wp-config.php wp-config.php.save wp-config-old.txt configuration.php web.config credentials.json secrets.yml "
    "client_secret_12.json service-account.json vault.kdbx putty.ppk authorized_keys terraform.tfstate.backup "
    "env.production private_key.txt deploy_key api-key.json aws_credentials.txt auth.json my.cnf settings.py",
    Leftover.DUMP: "db.sql db.sql.gz db.sql.xz db.sql.tar.bz2 shop.sql.zip shop.sql.1 shop.dump dump.rdb "
    "db_backup db_dump.txt mongodump.archive backup.json core.1234",
    Leftover.DATABASE: "data.sqlite db.sqlite3 data.sqlite-wal app.db Thumbs.db shop.mdb shop.mdf ibdata1",
    Leftover.LOG: "a.log error.log.1 access.log.2.gz access.log-20260101 error_log error_log.1 php_errorlog nohup.out "
    "log.txt errors.txt",
    Leftover.COPY: "a~ a.bak a.html.bak2 a.swp a.orig index.html.old index.html.save.1 #a.html# ~$plan.docx "
    "index.php.txt index.php_old index.php.2026 a.css_bak a.tmp",
    Leftover.BACKUP: "backup.zip site-backup-2026-01-01.tar.gz fullbackup.tgz backup_12.05.26.zip www.zip db.tar.gz "
    "backup-1.5.2026_12-00-00_user.tar.gz public_html.zip site_20260101.7z backup_2026-01-01-1200_Shop_0a1b-db.gz "
    "backup_2026-01-01-1200_Toolshop_0a1b-plugins.zip shop-20260101.wpress site-shop.jpa "
    "20260101_shop_0123456789abcdef1234_20260101120000_archive.zip example.com.zip wordpress.zip shop_sql.gz "
    "backup.z01 backup.zip.part a.wpstg",
    Leftover.SCRIPT: "install.php a.phtml Default.aspx a.jsp form.cgi header.inc",
    Leftover.VERIFICATION: "google0123456789abcdef.html yandex_0123456789abcdef.html BingSiteAuth.xml",
}
ORDINARY = (
    "backup.html backups.pdf how-to-backup.htm backup.png backup.md db.sql.html sql.html function.php.html "
    "wp-config-explained.html id_rsa.html credentials.html secrets.pdf error_log.html changelog.txt blog catalog.zip "
    "app-1.2.3.tar.gz backup-tool-1.2.zip borgbackup-1.4.0.tar.gz BackupSetup.zip brochure.zip database-icons.zip "
    "website-template.zip data.csv.gz data.json install.sh example.py composer.phar jquery.old.js keyboard.css "
    "google.html google-ads.html robots.txt feed.xml report.docx env.js a.keynote photo.original.jpg bakery.zip "
    "googleadded.html public_key.txt api-key.html tokens.json html.zip core.js core.2.html db-backup.html backup"
)


@pytest.mark.parametrize("case", [str, str.upper])
@pytest.mark.parametrize("kind", FILES)
def test_each_family_is_known_in_any_letter_case(kind, case):
    names = case(FILES[kind]).split()
    assert leftovers_among(names, folders=False) == dict.fromkeys(names, kind)


def test_downloads_and_pages_about_such_things_stay():
    assert leftovers_among(ORDINARY.split(), folders=False) == {}
    assert leftovers_among(["backup", "logs", "node.js", "sql", "old", "v1.2", "php"], folders=True) == {}


@given(
    st.lists(st.sampled_from([*" ".join(FILES.values()).split(), *ORDINARY.split(), "İİ", "a\nb", "."]), unique=True)
)
def test_a_name_is_judged_alike_in_any_company(names):
    alone = {name: kind for name in names for kind in leftovers_among([name], folders=False).values()}
    assert leftovers_among(names, folders=False) == alone


def test_a_file_managers_copy_is_left_out():
    names = ["index - Copy.html", "a - copy (2).pdf", "ad copy.pdf", "Terms - Copyright.pdf"]
    assert list(leftovers_among(names, folders=False)) == names[:2]


def test_a_built_site_keeps_pages_that_are_named_after_functions(tmp_path):
    wanted = ["console.log/", "json.dump/", "numpy.save/", "storage.key/"]
    names = [f"{folder}index.html" for folder in (*wanted, "site.old/", ".log/")]
    root = make_tree(tmp_path / "www", *names, "json.dump/toc.dat")
    assert paths_in(from_tree(root, directory={"pages": True})) == wanted


def test_folders_of_backups(tmp_path):
    make_tree(tmp_path / "www", "backup/users.csv")
    names = ["wp-content/updraft/a.txt", "site.old/a.html", "backups/2026/monday.zip", "backup/index.html", "a/b.zip"]
    result = from_tree(make_tree(tmp_path / "www", *names))
    assert paths_in(result) == ["", "a/", "a/b.zip", "backup/", "backup/index.html", "wp-content/"]
    assert result.skipped == {"built_in_rule": 4, "nothing_kept_inside": 2}


@pytest.fixture
def application(tmp_path):
    return make_tree(tmp_path / "www", "index.php", "about.php", "wp-config.php", "shop/index.php", "img/a.png")


def test_scripts_are_left_out_and_the_summary_names_the_ways_on(application):
    result = from_tree(application)
    assert paths_in(result) == ["", "img/", "img/a.png", "shop/"]
    assert result.skipped == {"server_script": 1, "built_in_rule": 1}
    [note] = result.tally.notes
    assert "'!*.php'" in note
    assert f"hugesitemap crawl {URL}" in note


@pytest.mark.parametrize(
    ("settings", "listed"),
    [
        ({}, ["", "img/a.png", "shop/"]),
        ({"directory": {"pages": True}}, ["", "shop/"]),
        ({"filters": {"patterns": ["/shop/index.php"]}}, ["", "img/a.png"]),
        ({"filters": {"patterns": ["!*.php"]}}, ["about.php", "img/a.png", "index.php", "shop/index.php"]),
        ({"filters": {"patterns": ["!*.php"]}, "directory": {"pages": True}}, ["", "about.php", "shop/"]),
        ({"filters": {"keep_patterns": ["*.php"]}}, ["about.php", "index.php", "shop/index.php"]),
        ({"directory": {"strip_extensions": [".php"]}}, ["", "about", "img/a.png", "shop/"]),
        ({"filters": {"patterns": ["!wp-config.php"]}}, ["", "img/a.png", "shop/", "wp-config.php"]),
    ],
)
def test_an_index_script_is_its_folder_and_wanting_scripts_frees_no_secret(application, settings, listed):
    assert paths_in(from_tree(application, directory_urls=False, **settings)) == listed


@pytest.mark.parametrize("trace", ["404.html", "_astro/", None])
def test_a_plain_walk_of_a_built_site_names_the_better_command(tmp_path, trace):
    root = make_tree(tmp_path / "www", "index.html")
    assert not from_tree(root).tally.notes
    make_tree(root, trace) if trace else (root / "index.html").write_text('<meta name=generator content="Hugo">')
    assert "--pages" in from_tree(root).tally.notes[0]
    assert not from_tree(root, directory={"pages": True}).tally.notes


def test_no_key_file_is_listed_whatever_the_settings_and_the_state(tmp_path):
    root = make_tree(tmp_path / "www", "blog/", "release-notes.txt")
    (root / "0123456789abcdef.txt").write_text("0123456789abcdef")
    (root / "blog/An-Older-Key.txt").write_text("An-Older-Key\r\n", encoding="utf-8-sig")
    (root / "release-notes.txt").write_text("Nothing new.\n")
    result = from_tree(root, filters={"patterns": ["!*.txt"]}, directory={"respect_permissions": False})
    assert paths_in(result) == ["", "blog/", "release-notes.txt"]
    assert (result.skipped, result.tally.examples) == ({"own_file": 2}, {"own_file": []})


def test_a_run_does_not_count_its_own_lock(tmp_path):
    root = make_tree(tmp_path / "www", "a.html")
    assert from_tree(root, root / "sitemap.xml").skipped == {}
