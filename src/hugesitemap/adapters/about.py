"""What is installed."""

from __future__ import annotations

NAME = "hugesitemap"


def print_info() -> None:
    from importlib.metadata import metadata

    package = metadata(NAME)
    facts = {
        "name": NAME,
        "title": package["Summary"],
        "version": package["Version"],
        "homepage": next(iter(package.get_all("Project-URL", ())), "").rpartition(" ")[2],
        "author": ", ".join(package.get_all("Author", ())),
        "author_email": ", ".join(package.get_all("Author-email", ())),
        "shell_command": NAME,
    }
    width = max(map(len, facts))
    print(f"Info for {NAME}:\n", *(f"    {key:{width}} = {value}" for key, value in facts.items()), sep="\n")
