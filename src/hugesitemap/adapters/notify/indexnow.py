"""IndexNow: https://www.indexnow.org/documentation"""

from __future__ import annotations

import json

from ...domain.notify import Answer, NotifySettings, Reception
from ...domain.urls import host_of
from .exchange import answer_of, exchange

_UNVERIFIED = b"SiteVerificationNotCompleted"


def submit_urls(settings: NotifySettings, locs: list[str], key_file: str) -> Answer:
    submission = {"host": host_of(locs[0]), "key": settings.indexnow_key, "urlList": locs}
    if key_file == settings.indexnow_key_location:
        submission["keyLocation"] = key_file
    headers = {"Content-Type": "application/json; charset=utf-8"}
    response = exchange("POST", settings.indexnow_endpoint, headers, json.dumps(submission).encode())
    if isinstance(response, Answer):
        return response
    if response.status == 202:
        return Answer(Reception.KEY_UNCHECKED)
    if response.status == 403 and _UNVERIFIED in response.body:
        return answer_of(response, "It is still verifying the key, as it does with a new one.", Reception.KEY_REJECTED)
    if response.status in (401, 403):
        remedy = (
            "It has not verified the key. A new key can take a while; "
            f"otherwise check that {settings.key_file_label(key_file)} is public and holds it."
        )
        return answer_of(response, remedy, Reception.KEY_REJECTED)
    if response.is_redirect or response.status in (404, 405, 410):
        # Nothing is wrong with the URLs, so they wait for the right address.
        return answer_of(response, "Check indexnow_endpoint.", Reception.UNAVAILABLE)
    return answer_of(response, "It has had too many requests." if response.status == 429 else "")
