import re
import shutil
from pathlib import Path

from support.cli import cli, write  # noqa: F401
from support.notify import KEY, running_services

RECIPE = (Path(__file__).parents[2] / "docs/recipes/bucket.md").read_text(encoding="utf-8")
URL = "https://www.example.com/"


def test_the_recipes_commands_do_what_it_says(cli, s3, private_machine):  # noqa: F811
    preview, generate, status = (line.split() for line in re.findall(r"^docker run .* sitemap (.*)", RECIPE, re.M))

    def in_a_new_container(arguments):
        shutil.rmtree(private_machine)
        private_machine.mkdir()
        return cli("--config", "sites.toml", *arguments)

    with running_services() as services:
        services.read_key_file = lambda url: s3.get(url.removeprefix(URL)).decode()
        settings = re.search(r"```toml\n(.*?)```", RECIPE, re.S)[1].replace("s3://web/", s3.url())
        write("sites.toml", re.sub("[0-9a-f]{32}", KEY, settings) + f'indexnow_endpoint = "{services.url}/indexnow"')
        s3.put("exports/urls.csv", b"url\n/a\n/b\n")
        assert (in_a_new_container(preview).status, list(s3.versions())) == (0, ["exports/urls.csv"])
        assert in_a_new_container(status).status == 1
        assert in_a_new_container(generate).status == 0
        assert s3.get("robots.txt") == f"Sitemap: {URL}sitemap.xml\n".encode()
        s3.put("exports/urls.csv", b"url\n/a\n/b\n/c\n")
        services.script["indexnow"] = [(429, {"Retry-After": "3600"})]
        assert (in_a_new_container(generate).status, services.urls) == (75, [])
        assert in_a_new_container(status).status == 0
        assert b"/c<" in s3.get("sitemap.xml")
