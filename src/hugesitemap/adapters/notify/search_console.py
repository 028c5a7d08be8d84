"""Google's Search Console API: https://developers.google.com/webmaster-tools/v1/sitemaps/submit"""

from __future__ import annotations

import json
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any
from urllib.parse import quote

from ...application.request import StrPath, absolute
from ...domain.notify import Answer, Reception, reception_of
from .exchange import answer_of, exchange

_SCOPE = "https://www.googleapis.com/auth/webmasters"


class _SignInError(Exception):
    def __init__(self, answer: Answer) -> None:
        self.answer = answer


class SearchConsole:
    name = "Search Console"

    def __init__(self, credentials: StrPath, site: str, endpoint: str) -> None:
        self.identity = "search console"
        self._credentials = absolute(credentials)
        self._site = site if site.startswith("sc-domain:") or site.endswith("/") else f"{site}/"
        self._sitemaps_url = f"{endpoint.rstrip('/')}/sites/{quote(self._site, safe='')}/sitemaps/"

    def submit(self, sitemap_url: str) -> Answer:
        try:
            account, token = self._sign_in()
        except _SignInError as error:
            return error.answer
        url = self._sitemaps_url + quote(sitemap_url, safe="")
        response = exchange("PUT", url, {"Authorization": f"Bearer {token}"})
        if isinstance(response, Answer):
            return response
        if response.status in (401, 403):
            remedy = f"Enable the Search Console API for {account}, and make it a full user of {self._site}."
            return answer_of(response, remedy, Reception.KEY_REJECTED)
        if response.status in (400, 404):
            return answer_of(response, f"Check that the property {self._site} exists and covers {sitemap_url}.")
        return answer_of(response)

    def _sign_in(self) -> tuple[str, str]:
        try:
            from google.auth.exceptions import GoogleAuthError
            from google.oauth2 import service_account
        except ImportError:
            raise _no_key("needs the 'google' extra. Install the package 'google-auth' beside this one.") from None
        accounts: Any = service_account.Credentials
        try:
            credentials = accounts.from_service_account_info(
                json.loads(self._credentials.read_bytes()), scopes=[_SCOPE]
            )
        except OSError as error:
            raise _no_key(f"needs search_console_credentials, which cannot be read: {error.strerror}.") from None
        except (ValueError, TypeError, AttributeError, GoogleAuthError):
            # The library's message may quote the private key.
            raise _no_key(f"cannot use {self._credentials}. Download a service account's key as JSON.") from None
        try:
            credentials.refresh(_transport)
        except (ValueError, TypeError, GoogleAuthError):
            raise _no_key("got no token from the sign-in service. Check token_uri in the credentials.") from None
        return credentials.service_account_email, credentials.token


def _no_key(detail: str) -> _SignInError:
    return _SignInError(Answer(Reception.KEY_REJECTED, detail))


def _transport(
    url: str, method: str = "GET", body: bytes | None = None, headers: Mapping[str, str] | None = None, **_: object
) -> SimpleNamespace:
    """google-auth's `Request`. It raises on failure, or the library would retry without regard to Retry-After."""
    response = exchange(method, url, headers, body)
    if isinstance(response, Answer):
        answer = response
    elif response.status == 200:
        return SimpleNamespace(status=response.status, headers=response.headers, data=response.body)
    elif reception_of(response.status) is Reception.UNAVAILABLE:
        answer = answer_of(response)
    else:
        remedy = "Check that the service account and its key still exist, and that this machine's clock is right."
        answer = answer_of(response, remedy, Reception.KEY_REJECTED)
    raise _SignInError(Answer(answer.reception, f"sign-in {answer.detail}", answer.retry_after))
