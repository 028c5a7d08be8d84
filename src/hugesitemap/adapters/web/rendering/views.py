"""What a page shows, before or after its scripts, in the terms in which we compare two of them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from ....domain.urls import host_of
from ....domain.web.page import Page
from ....domain.web.response import Response
from ..html_page import parse_html, read_page
from ..html_shell import MOUNT_POINTS, SHORT_CONTENT, is_empty, is_unfilled, runs
from ..main_content import main_content

_NUMBERS = re.compile(r"\d+")
_PARTS_OF_A_TITLE = re.compile(r"\s[-\N{EN DASH}\N{EM DASH}/]\s|[|:·!.,()]")
_NOT_FOUND = re.compile(
    r"(?:error )?(?:404 )?(?:(?:\w+ ){0,2}not found|(?:the |this )?page (?:does not|doesn.t|no longer) exists?"
    r"|(?:the |this )?page (?:could not|couldn.t|cannot|can.t) be found|(?:seite )?nicht gefunden|page introuvable"
    r"|page non trouvée|página no encontrada|página não encontrada|pagina non trovata|pagina niet gevonden"
    r"|страница не найдена|ページが見つかりません|页面未找到|页面不存在)|error 404|404 error"
)


@dataclass(frozen=True)
class View:
    page: Page
    content: bytes
    """The main content, with the addresses of its pictures."""
    headings: tuple[str, ...]
    declared_status: str
    """What an app tells prerendering services."""
    is_empty: bool
    has_scripts: bool
    has_unfilled_mount: bool
    template: int
    """Equal for pages that load the same scripts and leave the same places for them to fill."""

    @staticmethod
    def of(response: Response) -> View:
        page, tree = read_page(response), parse_html(response.body, response.charset)
        scripts = [script.attrs.get("src") or "" for script in tree.tags("script") if runs(script)]
        places = [each.id or "" for each in tree.css("div[id], ul[id], section[id], tbody[id]") if not each.first_child]
        status = tree.css_first('meta[name="prerender-status-code"]')
        content = main_content(tree, page.title)
        main = tree.css_first("main") or tree.body
        media = [each.attrs.get("src") or "" for each in main.css("img, iframe, video")] if main else []
        content += "".join(media).encode()
        return View(
            page,
            content,
            (page.title, *(heading.text(separator=" ") for heading in (main.css("h1, h2")[:2] if main else ()))),
            (status and status.attrs.get("content")) or "",
            len(content) < SHORT_CONTENT and is_empty(tree, has_links=bool(page.links)),
            bool(scripts),
            any(map(is_unfilled, tree.css(MOUNT_POINTS))),
            hash(frozenset(_NUMBERS.sub("", name) for name in (*scripts, *places))),
        )

    @property
    def is_short(self) -> bool:
        return len(self.content) < SHORT_CONTENT

    def says_not_found(self) -> bool:
        """By its title or its first headings."""
        parts = [" ".join(part.lower().split()) for text in self.headings for part in _PARTS_OF_A_TITLE.split(text)]
        path = urlsplit(self.page.url).path.strip("/")
        is_numbered_so = "404" in path and path != "404"
        return any(_NOT_FOUND.fullmatch(part) or (part == "404" and not is_numbered_so) for part in parts)

    def adds_to(self, served: View) -> bool:
        """Whether the scripts changed anything that a sitemap depends on. A cookie banner's text does not count."""
        before, after = served.page, self.page
        new_links = {*after.links} - {*before.links, before.url}
        return (
            any(host_of(url) == host_of(before.url) for url in new_links)
            or _signals(before) != _signals(after)
            or len(self.content) > 2 * len(served.content)
            or (served.is_short and self.content != served.content)
        )


def _signals(page: Page) -> tuple[object, ...]:
    return page.title, page.noindex, page.nofollow, page.canonicals, page.alternates, page.modified
