"""Turning what a storage service answered into a cause and a remedy.

The library's own messages are never shown: they quote signed URLs and the text that was signed.
"""

from __future__ import annotations

import re

from ...domain.errors import PublishError
from ...domain.locations import BucketPlace
from .bucket_access import CREDENTIALS_REMEDY

_STATUS = re.compile(r"(?:status code|code): (\d{3})")
_CODE = re.compile(r"<Code>(\w+)</Code>")
_RIGHT_REGION = re.compile(r"<Region>([\w-]+)</Region>|expecting '([\w-]+)'")
_WRONG_REGION = re.compile(r"configured region|PermanentRedirect|IllegalLocationConstraint|region '[\w-]+' is wrong")
_NO_CREDENTIALS = re.compile(r"token request|api/token|computeMetadata|oauth2/|credential|service account", re.I)
_BAD_CREDENTIALS = (
    "InvalidAccessKeyId",
    "SignatureDoesNotMatch",
    "ExpiredToken",
    "InvalidToken",
    "AuthenticationFailed",
)
_NO_BUCKET = ("NoSuchBucket", "ContainerNotFound")


class BucketError(PublishError):
    pass


def is_missing_bucket(answer: str) -> bool:
    return _code(answer) in _NO_BUCKET


def failure(action: str, place: BucketPlace, answer: str) -> BucketError:
    """`answer` is the library's message, or "status code: N" and the body."""
    return BucketError(f"cannot {action} {place}: {_cause_and_remedy(place, answer)}")


def no_conditional_writes(place: BucketPlace) -> BucketError:
    return BucketError(
        f"cannot lock {place._replace(key='')}: this storage service has no conditional writes (If-None-Match and "
        "If-Match), so two runs could damage the sitemap. Upgrade the service, or write to a folder and upload that."
    )


def _cause_and_remedy(place: BucketPlace, answer: str) -> str:
    status, code = int(found[1]) if (found := _STATUS.search(answer)) else 0, _code(answer)
    said = f"{status} {code}".strip()
    if _WRONG_REGION.search(answer) or status == 301:
        region = next(filter(None, found.groups())) if (found := _RIGHT_REGION.search(answer)) else "the bucket's own"
        return f"the bucket is in another region. Set AWS_REGION to {region}."
    if code in _NO_BUCKET:
        return f"there is no bucket named {place.bucket}. Create it, or correct the name or the endpoint."
    if code == "RequestTimeTooSkewed":
        return "this machine's clock is wrong. Set it right."
    if not code and _NO_CREDENTIALS.search(answer.replace(place.key or "\0", "")):
        return f"no credentials were found. {CREDENTIALS_REMEDY[place.scheme]}"
    if code in _BAD_CREDENTIALS or status == 401:
        return f"the credentials were not accepted ({said}). {CREDENTIALS_REMEDY[place.scheme]}"
    if status == 403:
        return (
            f"access is denied ({said}). Check the credentials, and allow them to list, read, write and delete there."
        )
    if status:
        return f"the service answers {said}. Try again later, and check its status."
    return "the service does not answer. Check the network, and the endpoint if you set one."


def _code(answer: str) -> str:
    return found[1] if (found := _CODE.search(answer)) else ""
