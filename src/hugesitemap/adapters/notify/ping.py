"""Any endpoint that takes the sitemap's address in a GET."""

from __future__ import annotations

from ...domain.notify import Answer, ping_address
from ...domain.urls import host_of, spell
from .exchange import answer_of, exchange

_RETIRED = (
    "Remove it from ping if it is retired, as Google's and Bing's are; Search Console and IndexNow replace those."
)


class Ping:
    def __init__(self, template: str) -> None:
        self.identity = template
        # The path and query may hold a token.
        self.name = f"the ping address at {host_of(spell(ping_address(template, '')) or template)}"

    def submit(self, sitemap_url: str) -> Answer:
        response = exchange("GET", ping_address(self.identity, sitemap_url))
        if isinstance(response, Answer):
            return response
        return answer_of(response, _RETIRED if response.status in (404, 410) else "")
