"""A command, flag or key that the manual does not name fails here."""

import re
from pathlib import Path

import click
import pytest
from support.cli import write

from hugesitemap import GenerateResult, get_config, load_sites
from hugesitemap.adapters.cli.main import COMMANDS, cli
from hugesitemap.adapters.cli.options import TRAILING_OPTIONS
from hugesitemap.adapters.cli.summary import site_record
from hugesitemap.adapters.config.models import SiteConfig
from hugesitemap.adapters.config.problems import model_in

ROOT = Path(__file__).parents[2]


def section(page, heading):
    text = (ROOT / page).read_text(encoding="utf-8")
    found = re.search(rf"(?ms)^(##+) {heading}\n(.*?)(?=^(?:##|\1) |\Z)", text)
    assert found, f"{page} has no heading {heading}"
    return found[2]


def undocumented_flags(command, text):
    options = [each for each in command.params if isinstance(each, click.Option) and each not in TRAILING_OPTIONS]
    flags = [flag for option in options for flag in option.opts + option.secondary_opts]
    return [flag for flag in flags if not re.search(rf"`{flag}[ `]", text)]


def test_global_flags():
    assert undocumented_flags(cli, section("docs/commands.md", "Global flags")) == []


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_its_flags_documented_and_an_example_in_its_help(name):
    command = cli.get_command(None, name)
    text = section("docs/commands.md", f"`{name}`")
    if "(#what-to-fetch-and-how)" in text:
        text += section("docs/commands.md", "What to fetch, and how")
    assert undocumented_flags(command, text) == []
    assert re.search(rf"hugesitemap .*{name}", f"{command.help} {command.epilog}")


def test_json_keys():
    text = section("docs/commands.md", "`generate`")
    assert [key for key in site_record("a", GenerateResult(0)) if f"`{key}`" not in text] == []


def tables():
    yield "site", SiteConfig
    for name, field in SiteConfig.model_fields.items():
        if model := model_in(field.annotation):
            yield f"site.{field.validation_alias.choices[0] if field.validation_alias else name}", model


@pytest.mark.parametrize(("table", "model"), list(tables()))
def test_configuration_keys(table, model):
    text = section("CONFIG.md", rf"`\[+{table}\]+`")
    keys = [key for key, field in model.model_fields.items() if table != "site" or not model_in(field.annotation)]
    assert [key for key in keys if f"`{key}`" not in text] == []


def test_the_opening_example_loads(tmp_path):
    example = re.search(r"(?s)```toml\n(.*?)```", (ROOT / "CONFIG.md").read_text(encoding="utf-8"))[1]
    [site] = load_sites(get_config(config_file=write(tmp_path / "sites.toml", example)))
    assert (site.name, site.gzip) == ("media", True)
