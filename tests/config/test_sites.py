from datetime import date

import pytest
from support.cli import cli, site_table, write
from support.sitemaps import published

from hugesitemap import load_sites
from hugesitemap.adapters.config.loader import read_layers

__all__ = ["cli"]

URL = "[[site.url]]\nloc = 'https://www.example/a'\n"


@pytest.fixture
def load(tmp_path):
    return lambda text: load_sites(read_layers(config_file=write(tmp_path / "sites.toml", text)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param(site_table(more="default_priority = 7"), ["site.0.default_priority", "0.0 to 1.0"], id="7"),
        pytest.param(site_table(more=URL + "priority = nan"), ["site.0.url.0.priority", "nan"], id="nan"),
        pytest.param(site_table(more="default_priority = true"), ["default_priority", "number"], id="true"),
        pytest.param(site_table(more=URL + "changefreq = 'dayly'"), ["url.0.changefreq", "mean 'daily'"], id="dayly"),
        pytest.param(site_table(more=URL + "lastmod = 'soon'"), ["url.0.lastmod", "soon"], id="lastmod"),
        pytest.param(site_table().replace('\nurl = "https://', '\nurl = "'), ["directory.0.url", "https://"], id="url"),
        pytest.param(site_table(more="[[site.url]]\nloc = 'www.example/a'"), ["url.0.loc", "https://"], id="loc"),
        pytest.param(site_table().replace('path = "www"', 'path = ""'), ["directory.0.path", "empty"], id="no-path"),
        pytest.param(site_table().replace("www.xml", ""), ["output_path", "names no file"], id="output-folder"),
        pytest.param(site_table() + site_table(), ["site.1.name", "duplicate"], id="same-name"),
        pytest.param(
            site_table() + site_table("b").replace("out/b.xml", "out/../out/www.xml.gz"),
            ["site.1.output_path", "site.0"],
            id="same-output",
        ),
        pytest.param("[sitemaps.filters]\nignore = ['a']" + site_table(), ["sitemaps", "mean 'sitemap'"], id="table"),
        pytest.param("[filters]\nignore = ['a']" + site_table(), ["filters", "under [[site]]"], id="stray-table"),
        pytest.param("[sitemap]\ngzp = true" + site_table(), ["sitemap.gzp", "mean 'gzip'"], id="default-key"),
        pytest.param(site_table().replace("base_url", "baseurl"), ["site.0.baseurl", "mean 'base_url'"], id="key"),
        pytest.param(site_table() + "pagse = true", ["directory.0.pagse", "mean 'pages'"], id="nested-key"),
        pytest.param(site_table() + "gzip = true", ["directory.0.gzip", "above"], id="site-key-below-a-table"),
        pytest.param(site_table() + "lastmod = 'mtim'", ["directory.0.lastmod", "mean 'mtime'"], id="choice"),
        pytest.param(site_table(more="[site.filters]\nignore = 'a'"), ["filters.ignore", "a list"], id="not-a-list"),
        pytest.param(site_table().replace("[[site]]", "[site]"), ["double brackets"], id="single-brackets"),
        pytest.param(site_table(more="timezone = 'Europe/Viena'"), ["timezone", "mean 'Europe/Vienna'"], id="zone"),
        pytest.param(site_table(more="[[site.section]]\nname = 'a'\nmatch = '('"), ["section.0.match"], id="regex"),
        pytest.param(site_table(more="[[site.section]]\nname = 'a'"), ["section.0.match", "required"], id="no-match"),
        pytest.param(site_table(more="[[site.section]]\nname = '../a'\nmatch = 'a'"), ["section.0.name"], id="section"),
        pytest.param(site_table(more="[[site.query]]\nsql = 'SELECT 1'"), ["query.0", "dsn_env"], id="no-dsn"),
        pytest.param(site_table(more="[site.notify]\nindexnow_key = 'a b'"), ["notify", "8 to 128"], id="indexnow"),
        pytest.param("[[site]\n", ["not valid TOML", "line 1"], id="syntax"),
    ],
)
def test_a_bad_setting_exits_78_once_with_file_key_and_remedy(cli, text, expected):
    run = cli("--config", write("sites.toml", text), "generate")
    assert (run.status, run.out) == (78, "")
    [line] = run.err.splitlines()
    for part in ["sites.toml", *expected]:
        assert part in line


def test_a_site_takes_the_defaults_that_it_does_not_override(load):
    defaults = "[sitemap]\ngzip = 'yes'\ndefault_priority = false\nmax_urls = 9\ntimezone = 'Europe/Vienna'"
    plain, own = load(defaults + site_table("a") + site_table("b", "gzip = 'no'\ndefault_priority = '0.3'"))
    assert (plain.gzip, plain.default_priority, plain.max_urls, plain.timezone) == (True, None, 9, "Europe/Vienna")
    assert (own.gzip, own.default_priority, own.max_urls) == (False, 0.3, 9)
    assert (plain.other_outputs, own.other_outputs) == (["out/b.xml"], ["out/a.xml"])


def test_global_patterns_come_first_and_a_sites_rule_file_wins(load):
    defaults = "[sitemap.filters]\nignore = ['*.a']\nkeep = ['k']\nignore_file = 'all'\nkeep_file = 'kept'"
    own, plain = load(
        defaults + site_table(more="[site.filters]\nignore = ['!x.a']\nignore_file = 'own'") + site_table("b")
    )
    assert own.filters.model_dump(exclude_none=True) == {
        "ignore": ["*.a", "!x.a"],
        "keep": ["k"],
        "ignore_file": "own",
        "keep_file": "kept",
    }
    assert plain.filters.ignore == ["*.a"]


def test_a_tilde_is_the_home_folder(load, private_machine):
    text = site_table(more="state_dir = '~/s'\n[site.filters]\nkeep_file = '~/k'")
    [site] = load(text.replace('"www"\nurl', '"~/www"\nurl').replace("out/", "~/"))
    paths = [site.directories[0].path, site.output_path, site.state_dir, site.filters.keep_file]
    assert paths == [f"{private_machine}/{name}" for name in ("www", "www.xml", "s", "k")]


@pytest.mark.parametrize(
    "lastmod", ["2024-03-04T05:06:07+01:00", "2024-03-04 05:06:07.5", "'04.03.2024'", "1709528767"]
)
def test_an_explicit_date_in_any_spelling_is_published(cli, lastmod):
    text = site_table(more=f"[[site.url]]\nloc = '/a'\nlastmod = {lastmod}")
    write("www/b", "")
    assert cli("--config", write("sites.toml", text), "generate").status == 0
    assert published("out/www.xml")["https://www.example/a"]["lastmod"].startswith("2024-03-04")


def test_other_spellings_and_other_programs_tables_are_accepted(load):
    text = site_table(more=URL + "lastmod = 2024-03-04\nchangefreq = 'Daily'\n[site.delta]")
    text = text.replace("site.directory", "site.directories").replace("site.url", "site.explicit_urls")
    [site] = load("\ufeff[service]\ntimeout = 1" + text)
    [url] = site.explicit_urls
    assert (url.lastmod, url.changefreq, url.priority) == (date(2024, 3, 4), "daily", None)
    assert (site.directories[0].path, site.delta.keep, site.notify) == ("www", 50, None)
