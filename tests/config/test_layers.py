import json
import os
import socket
import sys
from pathlib import Path

import pytest
from support.cli import cli, site_table, write

from hugesitemap import get_config, load_sites
from hugesitemap.adapters.config.loader import read_layers
from hugesitemap.domain.errors import ConfigurationError

__all__ = ["cli"]

linux_paths = pytest.mark.skipif(sys.platform != "linux", reason="the folders are Linux's")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")


def app(name):
    return Path(os.environ["LIB_LAYERED_CONFIG_ETC"], "xdg/hugesitemap", name)


def user(name):
    return Path(os.environ["XDG_CONFIG_HOME"], "hugesitemap", name)


def names(**options):
    return [site.name for site in load_sites(read_layers(**options))]


@linux_paths
def test_each_layer_beats_the_one_before(cli, monkeypatch):
    def level(*flags):
        return cli(*flags, "config", "--format", "json").json["sitemap"]["gzip_level"]

    files = [
        app("config.toml"),
        app(f"hosts/{socket.gethostname()}.toml"),
        user("config.toml"),
        user("config.d/a.toml"),
    ]
    for number, path in enumerate(files, 1):
        write(path, f"[sitemap]\ngzip_level = {number}")
        assert level() == number
    write(".env", "SITEMAP__GZIP_LEVEL=5")
    assert level() == 5
    monkeypatch.setenv("HUGESITEMAP___SITEMAP__GZIP_LEVEL", "6")
    assert level() == 6
    assert level("--set", "sitemap.gzip_level=1", "--set", "sitemap.gzip_level=7") == 7


@linux_paths
def test_sites_add_up_within_a_layer_and_are_replaced_by_a_higher_one():
    write(app("config.toml"), site_table("a"))
    write(app("config.d/1.toml"), site_table("b") + site_table("c"))
    write(app("config.d/2.toml"), "site = []")
    write(app("config.d/3.json"), '{"site": [{"name": "d", "base_url": "https://d.example", "output_path": "d.xml"}]}')
    assert names() == ["a", "b", "c", "d"]
    write(user("config.d/1.toml"), site_table("e"))
    write(user("config.d/2.toml"), site_table("f"))
    assert names() == ["e", "f"]


@linux_paths
def test_an_error_names_the_drop_in_that_holds_it():
    write(user("config.d/1.toml"), site_table("a"))
    write(user("config.d/2.toml"), site_table("b", "max_urls = 0"))
    with pytest.raises(ConfigurationError, match=r"2\.toml: site\.1\.max_urls"):
        names()
    write(user("config.d/2.toml"), "[[site]]\nname = 'b'")
    with pytest.raises(ConfigurationError, match=r"2\.toml: site\.1: the key 'base_url' is missing"):
        names()
    write(user("config.d/2.toml"), site_table("a"))
    with pytest.raises(ConfigurationError, match=r"2\.toml.*duplicate name 'a'.*1\.toml"):
        names()


@linux_paths
def test_a_named_file_or_profile_replaces_the_usual_files(cli):
    write(user("config.toml"), site_table("usual"))
    write(user("profile/test/config.toml"), site_table("profiled"))
    assert names(config_file=write("sites.conf", site_table("named"))) == ["named"]
    assert names(profile="test") == ["profiled"]
    assert names(profile="unknown") == []
    assert "profiled" in cli("--profile", "unknown", "config", "--profile", "test").out


def test_the_environment_reaches_into_a_site_and_numbers_stay_names(monkeypatch):
    monkeypatch.setenv("HUGESITEMAP___SITE__1__NAME", "2024")
    assert names(config_file=write("s.toml", site_table("a") + site_table("b"))) == ["a", "2024"]


def test_a_bad_variable_is_blamed_on_the_environment(monkeypatch):
    monkeypatch.setenv("HUGESITEMAP___SITE__0__GZIP", "perhaps")
    with pytest.raises(ConfigurationError, match=r"^the environment: site\.0\.gzip"):
        names(config_file=write("s.toml", site_table()))


FOREIGN = (
    b'SITE=blog\nSITE__TITLE=x\nPASSWORD=hunter2\nCERT="one\nSITEMAP__GZIP=true\nthree"\nno equals sign\nNAME=caf\xe9\n'
)


def test_another_projects_env_file_has_no_effect(cli, tmp_path):
    path = write(tmp_path / "s.toml", site_table())
    before = cli("--config", path, "config")
    (tmp_path / ".env").write_bytes(FOREIGN)
    assert cli("--config", path, "config") == before
    assert names(config_file=path, start_dir=tmp_path / "project") == ["www"]


@linux_paths
def test_another_projects_env_file_does_not_hide_ours(tmp_path):
    (tmp_path / ".env").write_bytes(FOREIGN)
    write(user(".env"), "SITEMAP__MAX_URLS=7")
    assert read_layers()["sitemap"] == {"max_urls": 7}


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("\ufeffSITEMAP__MAX_URLS=7\r\n", id="bom-crlf"),
        pytest.param("export SITEMAP__MAX_URLS=7", id="export"),
        pytest.param("A=1\n\n  sitemap__max_urls = '7' # few", id="case-quotes-comment"),
        pytest.param("HUGESITEMAP___SITEMAP__MAX_URLS=7", id="prefixed"),
    ],
)
def test_env_files_as_people_write_them(text, tmp_path):
    (tmp_path / ".env").write_bytes(text.encode())
    assert read_layers()["sitemap"] == {"max_urls": 7}


def test_an_env_file_may_hold_whole_sites():
    write(".env", "SITE=" + json.dumps([{"name": "a", "base_url": "https://a.example", "output_path": "a.xml"}]))
    assert names() == ["a"]


@pytest.mark.parametrize(("line", "options"), [("SITEMAP__GZIP", {}), ("no equals", {"dotenv_path": ".env"})])
def test_a_malformed_line_that_is_meant_for_us_is_refused(line, options):
    write(".env", f"A=1\n\n{line}\n")
    with pytest.raises(ConfigurationError, match="line 3 is malformed"):
        read_layers(**options)


@pytest.mark.parametrize("option", ["config_file", "dotenv_path"])
def test_a_named_file_must_exist(option):
    with pytest.raises(ConfigurationError, match="absent"):
        read_layers(**{option: "absent"})


def test_get_config_is_cached_until_cleared(tmp_path):
    path = write(tmp_path / "s.toml", "[sitemap]\ngzip = true")
    assert get_config(config_file=path).origin("sitemap.gzip")["path"] == str(path)
    write(path, "")
    assert get_config(config_file=path).get("sitemap.gzip") is True
    get_config.cache_clear()
    assert get_config(config_file=path).get("sitemap.gzip") is None


def test_a_yaml_drop_in_is_refused_rather_than_passed_over():
    write(user("config.toml"), site_table())
    write(user("config.d/rules.yaml"), "sitemap: {filters: {ignore: [private/]}}")
    with pytest.raises(ConfigurationError, match=r"rules\.yaml is YAML"):
        names()
