import logging
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support.cli import cli, site_table, write

from hugesitemap import load_sites
from hugesitemap.adapters.cli.commands import fail
from hugesitemap.adapters.config.loader import read_layers
from hugesitemap.domain.secrets import MASK, mask, mask_address

__all__ = ["cli"]

SECRETS = """
[[site.query]]
dsn = "postgresql://app:hunter2 /@hunter2@db/shop?sslpassword=hunter2"
sql = "SELECT 1"
[[site.list]]
command = ["export", "--password", "hunter2", "-phunter2"]
[[site.crawl]]
url = "https://www.example/"
proxies = ["http://me:hunter2@proxy:8080", "me:hunter2@proxy:8080"]
headers = { Authorization = "Bearer hunter2", X-Anything = "hunter2" }
[site.notify]
indexnow_key = "hunter2-hunter2"
indexnow_key_location = "https://www.example/hunter2.txt"
ping = ["https://hooks.example/hunter2?u={sitemap}"]
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("no route to mysql://app:p@ss/word@db:3306/x.", "no route to mysql://app:*@db:3306/x."),
        ("redis://:pw@cache", "redis://:*@cache"),
        ("https://token@git.example/a", "https://*@git.example/a"),
        ("host=db password='a b' user=app", "host=db password=* user=app"),
        ("https://a.example/?api_key=abc&page=2", "https://a.example/?api_key=*&page=2"),
        ("https://a.example:8080/@anna/logo@2x.png", None),
        ("https://a.example/wiki/User:Anna@home", None),
        ("https://a.example/key=value/", None),
        ("http://[::1]:8080/@anna", None),
    ],
)
def test_credentials_are_masked_and_nothing_else(text, expected):
    assert mask(text) == (expected or text).replace("*", MASK)


@given(st.text(min_size=1).filter(lambda password: not password.startswith("//")))
def test_any_password_in_an_address_is_masked(password):
    assert mask_address(f"postgresql://app:{password}@db/shop") == f"postgresql://app:{MASK}@db/shop"


@pytest.mark.parametrize(
    "template",
    [
        "postgresql://db/shop?password={}",
        "postgresql://app@db:5432/shop?sslmode=require&PASSWORD={}&x=1",
        "mysql://db:3306?passwd={}",
        "mysql://app:{}@db/shop",
        "host=db password={}",
    ],
)
@given(st.lists(st.sampled_from(["%", "&", "@", "&a=", "/", ":", "?password=", "#", ";", "%40", '"']), max_size=4))
def test_a_password_is_masked_however_it_is_spelt(template, marks):
    # That would be an address with a whole host between two passwords.
    assume(not {"@", "?password="} <= set(marks))
    address = template.format("zz".join(["", *marks, ""]))
    assert "zz" not in mask_address(address)
    assert "zz" not in mask(f"cannot use {address} today")


@pytest.mark.parametrize("flags", [[], ["--format", "json"], ["--section", "site"]])
def test_config_shows_no_secret(cli, flags):
    run = cli("--config", write("s.toml", site_table(more=SECRETS)), "config", *flags)
    assert run.status == 0
    assert "hunter2" not in run.out + run.err
    for harmless in ("@db/shop", "proxy:8080", "hooks.example", "X-Anything"):
        assert harmless in run.out


def test_the_repr_of_a_site_shows_no_secret(tmp_path):
    usable = SECRETS.replace('"me:', '"http://me:')
    [site] = load_sites(read_layers(config_file=write(tmp_path / "s.toml", site_table(more=usable))))
    assert "hunter2" in site.queries[0].dsn
    assert "hunter2" not in repr(site)


@pytest.mark.parametrize(
    "more",
    [
        "[[site.query]]\ndns = 'mysql://a:hunter2@db'",
        "[[site.crawl]]\nurl = 'https://a:hunter2@www.example/'",
        "[[site.crawl]]\nurl = 'https://www.example/'\nheaders = 'Cookie: hunter2'",
        "[site.notify]\nindexnow_key = 'hunter2'",
        "[[site.query]]\ndsn = 'mysql://a:hunter2@db",
    ],
)
def test_an_error_about_a_setting_shows_no_secret(cli, more):
    run = cli("--traceback", "--config", write("s.toml", site_table(more=more)), "generate")
    assert run.status == 78
    assert "hunter2" not in run.err


def test_logs_and_tracebacks_show_no_secret_and_no_escape_code(cli, monkeypatch):
    text = "lost mysql://a:hunter2@db \x1b[2J"

    def leak():
        with ThreadPoolExecutor() as pool:
            pool.submit(logging.getLogger("some.library").warning, "%s", text).result()
        raise ValueError(text)

    monkeypatch.setattr(fail.command, "callback", leak)
    run = cli("--traceback", "fail")
    assert run.status == 1
    assert run.err.count(f"lost mysql://a:{MASK}@db \\x1b[2J") == 3
    assert "hunter2" not in run.err
