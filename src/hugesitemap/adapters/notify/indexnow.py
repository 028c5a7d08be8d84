"""IndexNow: https://www.indexnow.org/documentation"""

from __future__ import annotations

import json

from ...domain.notify import Answer, NotifySettings, Verdict
from ...domain.urls import host_of
from .exchange import answer_of, exchange

_REMEDIES = {
    400: "It found the request malformed.",
    422: "It finds that the URLs and the key do not belong to that host.",
    429: "It has had too many requests.",
}


def submit_urls(settings: NotifySettings, locs: list[str], key_file: str) -> Answer:
    submission = {"host": host_of(locs[0]), "key": settings.indexnow_key, "urlList": locs}
    if key_file == settings.indexnow_key_location:
        submission["keyLocation"] = key_file
    headers = {"Content-Type": "application/json; charset=utf-8"}
    response = exchange("POST", settings.indexnow_endpoint, headers, json.dumps(submission).encode())
    if isinstance(response, Answer):
        return response
    if response.status == 202:
        return Answer(Verdict.KEY_UNCHECKED)
    if response.status in (401, 403):
        remedy = f"It rejects the key: check that {settings.key_file_label(key_file)} is public and holds it."
        return answer_of(response, remedy, Verdict.KEY_REJECTED)
    if response.is_redirect or response.status in (404, 405, 410):
        # Nothing is wrong with the URLs, so they wait for the right address.
        return answer_of(response, "Check indexnow_endpoint.", Verdict.UNAVAILABLE)
    return answer_of(response, _REMEDIES.get(response.status, ""))
