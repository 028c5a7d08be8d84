"""A site that is sick publishes nothing, and one that has changed publishes the change."""

import itertools
import random
import shutil

import pytest
from support.crawls import tree
from support.sitemaps import published
from support.web import Reply, crawl, page, redirect

from hugesitemap.adapters.cli.main import main
from hugesitemap.domain.errors import TryAgainError

MAINTENANCE = page(title="Back soon", text="We are down for maintenance.")
_NUMBERS = itertools.count()
SICKNESSES = {
    "401": lambda _: Reply(status=401),
    "403": lambda _: Reply(status=403),
    "202": lambda _: Reply(status=202),
    "404": lambda _: Reply(status=404),
    "redirect": lambda handler: MAINTENANCE if "/wait" in handler.path else redirect(f"/wait?to={handler.path}", 302),
    "redirect-away": lambda _: redirect("https://status.example.com/", 302),
    "json": lambda _: Reply('{"error": "busy"}', type="application/json"),
    "text": lambda _: Reply("Back soon", type="text/plain"),
    "page": lambda _: MAINTENANCE,
    "noindex-page": lambda _: page(title="Back soon", head='<meta name="robots" content="noindex">'),
    "numbered-page": lambda _: page(title="Just a moment", text=f"Request {next(_NUMBERS)}"),
}


def fall_sick(site, sickness, is_sick):
    """`is_sick` takes a request's number and path."""
    well, numbers = site.pages, itertools.count()

    def answer(handler):
        is_hit = is_sick(next(numbers), handler.path)
        return SICKNESSES[sickness](handler) if is_hit else well.get(handler.path, Reply(status=404))

    site.pages, site.fallback = {}, answer


@pytest.fixture
def live(site, tmp_path):
    """The bytes published for a site of 40 pages."""
    site.pages = tree(40)
    crawl(tmp_path, site.url)
    return (tmp_path / "sitemap.xml").read_bytes()


@pytest.mark.parametrize("sickness", SICKNESSES)
@pytest.mark.parametrize(("onset", "state_is_lost"), [(12, False), (40, True)], ids=["early", "for-the-last-two"])
def test_a_site_that_falls_sick_keeps_its_sitemap(
    site, tmp_path, private_machine, live, sickness, onset, state_is_lost
):
    if state_is_lost:
        shutil.rmtree(private_machine)
    fall_sick(site, sickness, lambda number, _: number >= onset)
    with pytest.raises(TryAgainError, match="during the crawl"):
        crawl(tmp_path, site.url)
    assert (tmp_path / "sitemap.xml").read_bytes() == live
    site.pages, site.fallback = tree(40), MAINTENANCE
    assert crawl(tmp_path, site.url).result.status == "unchanged"


@pytest.mark.parametrize("sickness", ["403", "202", "redirect", "page"])
def test_a_cached_start_page_hides_no_sickness(site, tmp_path, live, sickness):
    fall_sick(site, sickness, lambda number, path: number >= 12 and path != "/")
    with pytest.raises(TryAgainError):
        crawl(tmp_path, site.url)


@pytest.mark.parametrize("sickness", ["redirect", "page"])
def test_maintenance_from_the_start_is_no_site_of_one_page(site, tmp_path, live, sickness):
    fall_sick(site, sickness, lambda _, path: path != "/robots.txt")
    with pytest.raises(TryAgainError, match="40 of the 40 published pages"):
        crawl(tmp_path, site.url)
    site.pages, site.fallback = tree(40), Reply(status=404)
    assert crawl(tmp_path, site.url).result.status == "unchanged"


@pytest.mark.parametrize("sickness", ["403", "404", "redirect-away", "page"])
def test_a_short_spell_loses_no_page(site, tmp_path, live, sickness):
    fall_sick(site, sickness, lambda number, _: number in (8, 9))
    assert crawl(tmp_path, site.url, workers=1).result.status == "unchanged"


def test_a_first_crawl_that_is_turned_away_is_unfinished(site, tmp_path):
    site.pages = tree(40)
    fall_sick(site, "403", lambda number, _: number >= 30)
    with pytest.raises(TryAgainError, match="403"):
        crawl(tmp_path, site.url)


def test_a_well_site_may_close_move_and_empty_some_pages(site, tmp_path, live):
    site.pages |= {"/20": Reply(status=403), "/21": Reply(status=202)}
    site.pages |= {f"/{n}": redirect("/") for n in range(22, 28)} | {f"/{n}": Reply(status=404) for n in range(28, 33)}
    site.pages |= {f"/{n}": page(title="Sold out") for n in range(33, 39)}
    result = crawl(tmp_path, site.url).result
    assert (result.removed, result.changed, result.tally.crawled["kept"]) == (12, 6, 1)


def test_a_new_text_on_every_page_is_a_change(site, tmp_path, live):
    site.pages = {path: Reply(reply.body + "New terms.") for path, reply in site.pages.items()}
    assert crawl(tmp_path, site.url).result.changed == 40


def test_most_pages_closing_needs_the_users_word(site, tmp_path, live, capsys):
    site.pages |= {f"/{n}": Reply(status=403) for n in range(13, 40)}
    command = ["-q", "crawl", site.url, "-o", str(tmp_path / "sitemap.xml")]
    assert main(command) == 75
    assert "--allow-shrink" in capsys.readouterr().err
    assert main([*command, "--allow-shrink"]) == 0
    assert len(published(tmp_path / "sitemap.xml")) == 13


@pytest.mark.parametrize("seed", range(2))
def test_a_new_machine_decides_as_the_old_one(site, tmp_path, monkeypatch, seed):
    from hugesitemap.adapters import site_output

    chance, well, edits = random.Random(seed), tree(15), dict.fromkeys(tree(15), 0)
    for night in range(6):
        monkeypatch.setattr(site_output.time, "time", lambda night=night: 1_700_000_000 + night * 86_400)
        for path in chance.sample(sorted(edits), 3):
            edits[path] = chance.randrange(3)
        site.pages = {
            path: Reply(f"{reply.body}{edits[path]}", headers={"ETag": f'"{edits[path]}"'})
            for path, reply in well.items()
        }
        site.pages[f"/{chance.randrange(1, 15)}"] = Reply(status=chance.choice([500, 500, 404]))
        site.pages[f"/{chance.randrange(5, 15)}"] = page(head='<meta name="robots" content="noindex">')
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "lasting"))
        old = crawl(tmp_path / "old", site.url)
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / f"night-{night}"))
        assert crawl(tmp_path / "new", site.url).entries == old.entries
    assert len({fields.get("lastmod") for fields in old.entries.values()}) > 2
