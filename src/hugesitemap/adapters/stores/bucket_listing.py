"""Listing keys exactly as they are stored.

obstore takes keys for paths: it drops a slash at either end, and fails a whole listing for one `//`. Real buckets
hold such keys, so here we send the one request ourselves, wherever we can sign it.
"""

from __future__ import annotations

import base64
import hmac
import json
from collections.abc import Callable, Iterator
from datetime import datetime
from email.utils import formatdate, parsedate_to_datetime
from typing import Any
from urllib.parse import quote, unquote, unquote_plus, urlencode, urlsplit

from lxml import etree

from ...application.publishing.store import Version
from ...domain.errors import ConfigurationError
from ...domain.web.response import FetchError
from ..web.blocking import Web
from .bucket_access import CREDENTIALS_REMEDY, is_on, library, variable
from .bucket_client import Bucket, OddKeyError
from .bucket_failures import BucketError, failure

Page = list[tuple[str, Version]]
_Query = dict[str, str]
_Signer = Callable[[_Query], tuple[str, dict[str, str]]]
"""Gives the URL and the headers."""

_S3_LISTING = {"list-type": "2", "encoding-type": "url"}
_AZURE_LISTING = {"restype": "container", "comp": "list", "maxresults": "2000"}
_AZURE_VERSION = "2023-11-03"
_GOOGLE_SCOPES = ["https://www.googleapis.com/auth/devstorage.read_only"]
_ATTEMPTS = 3
"""Each with the web layer's own retries: a storage service expects more patience than a site does."""


class Lister:
    """A context manager that threads may share."""

    def __init__(self, bucket: Bucket) -> None:
        self._bucket = bucket
        self._sign = {"s3": _aws_signer, "gs": _google_signer, "az": _azure_signer}[bucket.root.scheme](bucket)
        self._web = Web(timeout=bucket.silence)
        self.is_exact = self._sign is not None
        self.keeps_order = bucket.root.scheme != "az"
        """Azure sorts in more than one way, by the kind of account."""

    def __enter__(self) -> Lister:
        return self

    def __exit__(self, *_: object) -> None:
        self._web.__exit__()

    def pages(self, prefix: str, after: str = "", *, recursive: bool = True) -> Iterator[Page]:
        """`after` is only for a service that `keeps_order`. Unless `recursive`, Azure gives each folder as a key."""
        if self._sign is None:
            yield from self._through_obstore(prefix, recursive)
            return
        is_azure = self._bucket.root.scheme == "az"
        fixed = (_AZURE_LISTING if is_azure else _S3_LISTING) | {
            "prefix": prefix,
            "delimiter": "" if recursive else "/",
        }
        position = {"start-after": after}
        while True:
            answer = self._ask(prefix, {name: value for name, value in (fixed | position).items() if value})
            yield _azure_page(answer) if is_azure else _s3_page(answer)
            token = answer.findtext("NextMarker" if is_azure else "{*}NextContinuationToken")
            if not token:
                if answer.findtext("{*}IsTruncated") == "true":
                    raise BucketError(f"cannot list {self._bucket.place(prefix)}: the service cut the listing short.")
                return
            position = {"marker" if is_azure else "continuation-token": token}

    def _ask(self, prefix: str, query: _Query) -> Any:
        assert self._sign
        problem = ""
        for _ in range(_ATTEMPTS):
            url, headers = self._sign(query)
            try:
                response = self._web.send("GET", url, headers=headers)
                if response.is_ok:
                    answer = etree.fromstring(response.body, etree.XMLParser(resolve_entities=False))
                    if etree.QName(answer).localname in ("ListBucketResult", "EnumerationResults"):
                        return answer
            except (FetchError, etree.XMLSyntaxError):
                break
            problem = f"status code: {response.status} {response.body.decode(errors='replace')}"
            if response.status < 500:
                break
        raise failure("list", self._bucket.place(prefix), problem)

    def _through_obstore(self, prefix: str, recursive: bool) -> Iterator[Page]:
        def is_wanted(key: str, version: Version) -> bool:
            # What marks a folder has lost its slash here, and looks like an empty file.
            is_marker = not version.size and "." not in key.rpartition("/")[2]
            return key.startswith(prefix) and not is_marker and (recursive or "/" not in key[len(prefix) :])

        try:
            for page in self._bucket.pages(prefix.rpartition("/")[0], ""):
                yield [each for each in page if is_wanted(*each)]
        except OddKeyError:
            raise BucketError(
                f"cannot list {self._bucket.place(prefix)} with these credentials: a key there holds '//', '..' or a "
                "control character. Use the account's key or a SAS token, or delete that blob."
            ) from None


def _s3_page(answer: Any) -> Page:
    decoded = unquote_plus if answer.findtext("{*}EncodingType") == "url" else str
    page: Page = []
    for item in answer.iterfind("{*}Contents"):
        fields = {field.tag.rpartition("}")[2]: field.text for field in item}
        modified = datetime.fromisoformat(f"{fields['LastModified'][:19]}+00:00").timestamp()
        page.append(
            (decoded(fields["Key"]), Version((fields.get("ETag") or "").strip('"'), int(fields["Size"]), modified))
        )
    return page


def _azure_page(answer: Any) -> Page:
    page: Page = [(_azure_name(name), Version("", 0, 0)) for name in answer.iterfind("Blobs/BlobPrefix/Name")]
    for blob in answer.iterfind("Blobs/Blob"):
        key, fields = _azure_name(blob.find("Name")), {field.tag: field.text for field in blob.find("Properties")}
        modified = parsedate_to_datetime(fields["Last-Modified"]).timestamp()
        version = Version(fields["Etag"].strip('"'), int(fields["Content-Length"]), modified)
        page.append((key + "/" * (fields.get("ResourceType") == "directory"), version))
    return page


def _azure_name(name: Any) -> str:
    return unquote(name.text) if name.get("Encoded") == "true" else name.text


def _with_query(url: str, query: _Query) -> str:
    return f"{url}?{urlencode(query, quote_via=quote)}"


def _aws_signer(bucket: Bucket) -> _Signer:
    config = bucket.access.config
    region = config.get("region", "us-east-1")
    endpoint = config.get("endpoint", "").rstrip("/")
    is_bucket_host = endpoint and is_on("AWS_VIRTUAL_HOSTED_STYLE_REQUEST")
    address = (
        f"{endpoint}/" if is_bucket_host else f"{endpoint or f'https://s3.{region}.amazonaws.com'}/{bucket.root.bucket}"
    )
    if is_on("AWS_SKIP_SIGNATURE"):
        return lambda query: (_with_query(address, query), {})
    credentials = bucket.access.aws_credentials or library("botocore.credentials").Credentials(
        variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"), variable("AWS_SESSION_TOKEN") or None
    )

    def sign(query: _Query) -> tuple[str, dict[str, str]]:
        request = library("botocore.awsrequest").AWSRequest("GET", _with_query(address, query))
        library("botocore.auth").S3SigV4Auth(credentials.get_frozen_credentials(), "s3", region).add_auth(request)
        return request.url, dict(request.headers.items())

    return sign


def _google_signer(bucket: Bucket) -> _Signer:
    address = f"{bucket.access.config.get('base_url', 'https://storage.googleapis.com')}/{bucket.root.bucket}"
    if (token := variable("GOOGLE_BEARER_TOKEN")) or is_on("GOOGLE_SKIP_SIGNATURE"):
        return lambda query: (_with_query(address, query), {"Authorization": f"Bearer {token}"} if token else {})
    auth, failed = library("google.auth"), library("google.auth.exceptions").GoogleAuthError
    transport = library("google.auth.transport.urllib3").Request(library("urllib3").PoolManager(timeout=30))
    no_credentials = ConfigurationError(f"there are no working credentials for Google. {CREDENTIALS_REMEDY['gs']}")
    try:
        if key := variable("GOOGLE_SERVICE_ACCOUNT_KEY"):
            credentials, _ = auth.load_credentials_from_dict(json.loads(key), scopes=_GOOGLE_SCOPES)
        elif key_file := variable("GOOGLE_SERVICE_ACCOUNT", "GOOGLE_SERVICE_ACCOUNT_PATH"):
            credentials, _ = auth.load_credentials_from_file(key_file, scopes=_GOOGLE_SCOPES)
        else:
            credentials, _ = auth.default(scopes=_GOOGLE_SCOPES, request=transport)
    except (failed, ValueError):
        raise no_credentials from None

    def sign(query: _Query) -> tuple[str, dict[str, str]]:
        headers: dict[str, str] = {}
        try:
            credentials.before_request(transport, "GET", address, headers)
        except failed:
            raise no_credentials from None
        return _with_query(address, query), headers

    return sign


def _azure_signer(bucket: Bucket) -> _Signer | None:
    config = bucket.access.config
    account = config.get("account_name")
    endpoint = config.get("endpoint", f"https://{account}.blob.core.windows.net").rstrip("/")
    address = f"{endpoint}/{quote(bucket.root.bucket)}"

    def sign(query: _Query) -> tuple[str, dict[str, str]]:
        headers = {"x-ms-date": formatdate(usegmt=True), "x-ms-version": _AZURE_VERSION}
        if "account_key" not in config:
            return f"{_with_query(address, query)}&{config['sas_key'].lstrip('?')}", headers
        lines = ["GET", *[""] * 11, *map(":".join, headers.items()), f"/{account}{urlsplit(address).path}"]
        lines += sorted(f"{name.lower()}:{value}" for name, value in query.items())
        signature = hmac.digest(base64.b64decode(config["account_key"]), "\n".join(lines).encode(), "sha256")
        headers["Authorization"] = f"SharedKey {account}:{base64.b64encode(signature).decode()}"
        return _with_query(address, query), headers

    can_sign = "account_key" in config or "sas_key" in config
    return sign if can_sign and not is_on("AZURE_STORAGE_USE_EMULATOR") else None
