"""Which local file a URL is served from, as far as a site's settings tell."""

from __future__ import annotations

from pathlib import Path

from ...application.request import GenerateRequest, absolute
from ...domain.urls import folder_url, path_spelled_as


def file_serving(url: str, request: GenerateRequest) -> Path | None:
    """The deepest folder that is known to hold the URL decides. The file need not exist."""
    folders = [(folder_url(each.url_prefix, "url"), absolute(each.root)) for each in request.directories]
    if request.robots_txt is not None:
        host_root = "/".join(folder_url(request.base_url, "base_url").split("/")[:3]) + "/"
        folders.append((host_root, absolute(request.robots_txt).parent))
    folders.append((request.output_folder_url(), absolute(request.output_path).parent))
    holders = [(prefix, folder) for prefix, folder in folders if url.startswith(prefix)]
    if not holders:
        return None
    prefix, folder = max(holders, key=lambda holder: len(holder[0]))
    return folder / path_spelled_as(url.removeprefix(prefix))
