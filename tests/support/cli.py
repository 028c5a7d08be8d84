"""Running the command inside the test's own process, and writing configuration for it."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from hugesitemap.adapters.cli.main import main


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs in `tmp_path`."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(each) for each in arguments])
        return Run(status, *capsys.readouterr())

    return run


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def site_table(name="www", more=""):
    """A site that walks the folder of its name and writes to out/NAME.xml. `more` may hold keys, then tables."""
    return f"""
[[site]]
name = "{name}"
base_url = "https://{name}.example/"
output_path = "out/{name}.xml"
{more}
[[site.directory]]
path = "{name}"
url = "https://{name}.example/"
"""
