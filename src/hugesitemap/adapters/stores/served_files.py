"""Which file a URL is served from, as far as a site's settings tell."""

from __future__ import annotations

from pathlib import Path

from ...application.request import GenerateRequest, absolute
from ...domain.locations import bucket_place, is_local
from ...domain.urls import folder_url, origin_of, path_spelled_as
from . import folder_of


def location_serving(url: str, request: GenerateRequest) -> str | None:
    """A path or a bucket's URL. The deepest folder that is known to hold the URL decides. The file need not exist."""
    folders = [
        (folder_url(each.url_prefix, "url"), str(bucket_place(each.root) or absolute(each.root)))
        for each in request.directories
    ]
    if request.robots_txt is not None:
        folders.append((origin_of(folder_url(request.base_url, "base_url")), folder_of(request.robots_txt)))
    output_url = request.output_folder_url()
    folders.append((output_url, folder_of(request.output_path)))
    # A bucket whose keys are the paths of their URLs is served from its root.
    if (place := bucket_place(request.output_path)) and "/" in place.key:
        origin = origin_of(output_url)
        if path_spelled_as(output_url.removeprefix(origin)) == place.key.rpartition("/")[0] + "/":
            folders.append((origin, str(place._replace(key=""))))
    holders = [(prefix, folder) for prefix, folder in folders if url.startswith(prefix)]
    if not holders:
        return None
    prefix, folder = max(holders, key=lambda holder: len(holder[0]))
    return f"{folder.rstrip('/')}/{path_spelled_as(url.removeprefix(prefix))}"


def file_serving(url: str, request: GenerateRequest) -> Path | None:
    """Only a local one."""
    location = location_serving(url, request)
    return Path(location) if location and is_local(location) else None
