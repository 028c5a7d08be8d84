import os
import re
import shutil
import socket
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.cli import cli, site_table, write
from support.sitemaps import COMMAND

from hugesitemap import load_sites
from hugesitemap.adapters.config.loader import read_layers

__all__ = ["cli"]

linux_paths = pytest.mark.skipif(sys.platform != "linux", reason="the folders and modes are Linux's")


def uncommented(path):
    return re.sub(r"(?m)^# ", "", path.read_text())


@pytest.fixture
def user_folder():
    return Path(os.environ["XDG_CONFIG_HOME"], "hugesitemap")


def test_version_and_help(cli):
    assert re.fullmatch(r"hugesitemap version \d+\.\d+\.\d+\n", cli("--version").out)
    bare = cli()
    assert bare.status == 0
    assert "generate" in bare.out
    assert bare.out.strip() == cli("-h").out.strip()


def test_a_misspelt_command_gets_the_nearest(cli):
    assert "Did you mean 'generate'?" in cli("genrate").err


def test_a_global_option_after_the_command_is_sent_to_its_place(cli):
    run = cli("generate", "--traceback")
    assert run.status == 2
    assert "hugesitemap --traceback ... generate" in run.err
    assert "No such option" in cli("generate", "--quite").err


def test_the_command_runs_in_any_thread(cli):
    with ThreadPoolExecutor() as pool:
        assert pool.submit(cli, "info").result().status == 0


def test_an_error_reaches_a_log_backend_and_stderr_once(cli):
    with socket.socket(type=socket.SOCK_DGRAM) as graylog:
        graylog.bind(("127.0.0.1", 0))
        graylog.settimeout(10)
        settings = f"enable_graylog = true\ngraylog_protocol = 'udp'\ngraylog_endpoint = {list(graylog.getsockname())}"
        run = cli("-q", "--config", write("s.toml", f"[lib_log_rich]\n{settings}{site_table()}"), "generate")
        assert b"Error [www]: " in graylog.recv(65536)
    assert (run.status, run.err.count("Error [www]: ")) == (1, 1)


def test_info_works_with_a_broken_configuration(cli):
    run = cli("--config", write("broken.toml", "["), "info")
    assert run.status == 0
    assert run.out.startswith("Info for hugesitemap:\n\n    name          = hugesitemap\n")


def test_fail_shows_a_traceback_only_on_request(cli):
    run = cli("fail")
    assert (run.status, run.err) == (1, "RuntimeError: I should fail\n")
    assert "Traceback" in cli("--traceback", "fail").err


def test_logdemo_prints_each_level(cli):
    run = cli("logdemo", "--theme", "Dark")
    assert run.status == 0
    assert len(re.findall(r"\[dark\] \w+ message", run.err)) == 5


@pytest.mark.parametrize(
    "arguments",
    [
        "nonsense",
        "--profile ../up info",
        "--set nodot=1 info",
        "--set a.b info",
        "--set a.b=1 --set a.b.c=2 info",
        "--set a.b.c=2 --set a.b=1 info",
        "--env-file absent info",
        "logdemo --theme plaid",
        "config-deploy",
        "config-deploy --target user --dir-mode 777",
        "config-deploy --target user --file-mode 600 --no-permissions",
        "generate .",
        "generate --base-url https://www.example/",
        "generate . --base-url https://www.example/ --site a",
        "generate - --base-url https://www.example/ --pages",
        "generate --jobs 0",
        "explain a --ignore b",
    ],
)
def test_a_usage_error_exits_2(cli, arguments):
    run = cli(*arguments.split())
    assert (run.status, run.out) == (2, "")
    assert "Error:" in run.err


def test_config_shows_raw_values_and_their_files(cli):
    flags = ["--config", write("s.toml", site_table()), "--set", "site.0.gzip=true", "config"]
    assert list(cli(*flags, "--format", "json", "--section", "site").json["site"][0]) == [
        *("name", "base_url", "output_path", "directory", "gzip")
    ]
    human = cli(*flags).out
    assert re.search(r's\.toml\)\s+name = "www"', human)
    assert re.search(r"layer:override.*\s+gzip = true", human)
    assert cli(*flags, "--section", "absent").status == 22


@pytest.mark.parametrize(
    ("setting", "expected"), [("console_level=LOUD", "LOUD"), ("console_levl=INFO", "mean 'console_level'")]
)
def test_a_bad_log_setting_exits_78(cli, setting, expected):
    run = cli("--set", f"lib_log_rich.{setting}", "config")
    assert run.status == 78
    assert expected in run.err


def test_log_settings_may_spell_unset_as_empty(cli):
    text = "[lib_log_rich]\nconsole_format_template = ''\ngraylog_endpoint = []\nrate_limit = []\nqueue_enabled = true"
    run = cli("--config", write("s.toml", text), "config")
    assert (run.status, run.err) == (0, "")


@linux_paths
def test_deploy_skips_existing_files_and_force_keeps_a_backup(cli, user_folder):
    assert cli("config-deploy", "--target", "USER").out.count("+ ") == 4
    sites = user_folder / "config.d/30-sites.toml"
    assert [stat.S_IMODE(path.stat().st_mode) for path in (user_folder, sites)] == [0o700, 0o600]
    sites.write_text("[broken")
    assert "No files" in cli("deploy-config", "--target", "user").out
    assert cli("config-deploy", "--target", "user", "--force", "--file-mode", "0o640").status == 0
    assert sites.with_name("30-sites.toml.bak").read_text() == "[broken"
    assert stat.S_IMODE(sites.stat().st_mode) == 0o640


@linux_paths
def test_deployed_templates_change_nothing_until_uncommented(cli, user_folder):
    before = read_layers().as_dict()
    cli("config-deploy", "--target", "user")
    assert read_layers().as_dict() == before
    for path in user_folder.rglob("*.toml"):
        path.write_text(uncommented(path))
    [site] = load_sites(read_layers())
    assert all([site.directories, site.explicit_urls, site.lists, site.queries, site.crawls, site.delta, site.notify])
    assert cli("config").status == 0
    assert cli("config-deploy", "--target", "host").status == 0


@linux_paths
def test_examples_hold_real_settings(cli, monkeypatch):
    assert cli("config-generate-examples", "--destination", "ex").out.startswith("Generated 5 example")
    for path in filter(Path.is_file, Path("ex").rglob("*")):
        path.write_text(uncommented(path))
    assert "No files" in cli("config-generate-examples", "--destination", "ex").out
    monkeypatch.setenv("LIB_LAYERED_CONFIG_ETC", "ex")
    monkeypatch.setenv("XDG_CONFIG_HOME", "ex/home")
    monkeypatch.setattr("socket.gethostname", lambda: "your-hostname")
    www, shop = load_sites(read_layers(dotenv_path="ex/.env.example"))
    assert (www.gzip, shop.gzip_level, shop.filters.ignore[0]) == (True, 9, "*.tmp")
    assert www.notify.indexnow_key


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("bash"), reason="needs bash 4.4 or later")
def test_bash_completes_site_names(cli):
    write("s.toml", site_table("shop") + site_table("blog"))
    script = cli("completion", "bash").out + (
        "\nCOMP_WORDS=(hugesitemap --config s.toml generate --site shop,b); COMP_CWORD=5\n"
        '_hugesitemap_completion hugesitemap; echo "${COMPREPLY[@]}"'
    )
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    shell = subprocess.run(["bash", "-c", script], capture_output=True, text=True, env=os.environ | {"PATH": path})
    assert shell.stdout == "shop,blog\n"


def test_help_imports_nothing_costly():
    run = subprocess.run([COMMAND[0], "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True)
    imported = set(re.findall(r"\| +(\w+)", run.stderr))
    assert "rich_click" in imported
    assert not imported & {"pydantic", "lxml", "aiohttp", "lib_log_rich", "lib_layered_config", "lib_cli_exit_tools"}
