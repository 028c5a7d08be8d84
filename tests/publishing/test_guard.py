"""Accidents are refused, with nothing touched. Ordinary churn passes with no flag."""

import json
import shutil
import time
from unittest import mock

import pytest
from support.runs import URL, from_rows, from_tree, pages, snapshot, write_unmarked_set
from support.sitemaps import fields_by_loc, make_tree, parse, xml_bytes

from hugesitemap import DirectoryRequest, GenerateRequest, IterableSource, SitemapError, generate_sitemap
from hugesitemap.adapters.sitemap_lxml import read_published
from hugesitemap.application.sources import SourceFacts
from hugesitemap.domain.sitemap.batch import Batch


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out" / "sitemap.xml"


def urls(folder, *span):
    return [f"/{folder}/{number}" for number in range(*span)]


class Named:
    def __init__(self, name, rows, *, may_be_empty=False):
        self.facts = SourceFacts(name, f"the query {name}", may_be_empty)
        self.batches = IterableSource(rows).batches


def run(output, *sources, **settings):
    """Always on a new machine."""
    shutil.rmtree(state := output.parent.with_name("state"), ignore_errors=True)
    return generate_sitemap(GenerateRequest(URL, output, sources=sources, state_dir=state, max_urls=300, **settings))


def refused(output, *sources, **settings):
    before = snapshot(output.parent)
    with pytest.raises(SitemapError, match="left as it is") as refusal:
        run(output, *sources, **settings)
    assert snapshot(output.parent) == before
    return str(refusal.value)


def named(sources, **options):
    return [Named(name, rows, **options) for name, rows in sources.items()]


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        pytest.param(urls("p", 1000), urls("p", 620), ["from 1,000 to 620 URLs", "20%", f"{URL}p/620"], id="cut-off"),
        pytest.param(urls("p", 300), urls("None", 300), ["lose 300 of its 300", f"{URL}p/0"], id="replaced"),
        pytest.param(urls("p", 12), urls("p", 2), ["lose 10 of its 12 URLs, and list 2"], id="small-site"),
        pytest.param(urls("p", 9), urls("p", 5, 900), ["lose 5 of its 9"], id="however-many-are-new"),
        pytest.param(
            ["/", *(f"/builds/{n}.log" for n in range(200))], ["/"], ["from 201 to 1 URL,"], id="like-secrets"
        ),
    ],
)
def test_an_accident_is_refused_until_it_is_allowed(output, before, after, words, dry_run):
    run(output, Named("shop", before))
    message = refused(output, Named("shop", after), dry_run=dry_run)
    assert all(word in message for word in [*words, "the query shop", "--allow-shrink"]), message
    assert run(output, Named("shop", after), allow_shrink=True).removed == len({*before} - {*after})
    assert run(output, Named("shop", after)).status == "unchanged"


@pytest.mark.parametrize(
    ("before", "after", "settings"),
    [
        pytest.param(urls("p", 1500), urls("p", 500, 2000), {}, id="a-third-replaced"),
        pytest.param(urls("p", 40), urls("p", 28), {}, id="12-of-40"),
        pytest.param(urls("p", 1000), urls("p", 800), {}, id="a-fifth"),
        pytest.param(urls("p", 200), urls("p", 100), {}, id="half-but-only-100"),
        pytest.param(urls("p", 5), urls("p", 1), {}, id="fewer-than-five"),
        pytest.param(urls("p", 1000), urls("p", 200), {"max_shrink": 0.8}, id="within-max-shrink"),
        pytest.param(urls("p", 1000), urls("q", 1), {"max_shrink": 1}, id="no-limit"),
    ],
)
def test_ordinary_churn_passes(output, before, after, settings):
    run(output, before)
    assert run(output, after, **settings).url_count == len(after)


SITE = {"products": urls("p", 2000), "articles": urls("a", 300), "shops": urls("s", 8), "offer": urls("o", 1)}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"offer": []}, ["query offer is empty, but had 1 URL.", f"{URL}o/0", "may_be_empty"]),
        ({"articles": urls("a", 150)}, ["query articles would shrink from 300 to 150", f"{URL}a/150"]),
        ({"shops": urls("None", 8)}, ["query shops would lose 8 of its 8", f"{URL}s/0"]),
        ({"products": urls("None", 2000)}, ["query products would lose 2,000 of its 2,000"]),
        ({"shops": [], "products": urls("p", 3000)}, ["query shops is empty"]),
    ],
)
def test_each_source_is_judged_by_itself(output, change, words):
    run(output, *named(SITE))
    message = refused(output, *reversed(named(SITE | change)))
    assert all(word in message for word in words), message


def test_sources_under_one_folder_are_told_apart(output):
    big, small = [f"/p{n}" for n in range(1000)], [f"/c{n}" for n in range(20)]
    run(output, Named("big", big), Named("small", small))
    assert "query small" in refused(output, Named("big", big), Named("small", [f"/None{n}" for n in range(20)]))
    assert run(output, Named("big", big[50:]), Named("small", [*small[2:], "/new"])).removed == 52


def test_a_source_of_the_latest_pages_may_turn_over_every_night(output):
    run(output, Named("all", urls("p", 1000)), Named("latest", urls("p", 990, 1000)))
    assert run(output, Named("all", urls("p", 50, 1010)), Named("latest", urls("p", 1000, 1010))).removed == 50


def without(name):
    return {key: rows for key, rows in SITE.items() if key != name}


@pytest.mark.parametrize(
    "sources",
    [
        pytest.param(dict(reversed(SITE.items())), id="reordered"),
        pytest.param(without("articles"), id="removed"),
        pytest.param({"new": urls("n", 9)} | SITE, id="added"),
        pytest.param(SITE | {"new": []}, id="added-and-still-empty"),
        pytest.param(without("articles") | {"renamed": urls("a", 290)}, id="edited"),
        pytest.param(without("articles") | {"other": urls("x", 7)}, id="swapped-for-another"),
        pytest.param(SITE | {"articles": [], "shops": urls("s", 8) + urls("a", 300)}, id="urls-change-hands"),
    ],
)
def test_a_changed_configuration_is_no_accident(output, sources):
    run(output, *named(SITE))
    sources = sources | {"products": urls("p", 10, 2000)}
    assert run(output, *named(sources)).url_count == sum(map(len, sources.values()))


@pytest.mark.parametrize("rows", [[], urls("a", 150)])
def test_an_edited_source_is_still_judged(output, rows):
    run(output, *named(SITE))
    assert "query renamed" in refused(output, *named(without("articles") | {"renamed": rows}))


def test_sources_without_names_are_known_by_their_size(output):
    run(output, *SITE.values())
    assert run(output, *reversed(without("shops").values())).removed == 8
    assert "is empty, but had 1 URL" in refused(output, [], SITE["articles"], SITE["products"])


def test_removing_a_large_source_takes_a_word(output):
    run(output, *named(SITE))
    assert "fewer sources" in refused(output, *named(without("products")))


def test_a_source_that_may_be_empty_excuses_only_its_own_urls(output):
    run(output, Named("sale", urls("s", 900)), Named("shop", urls("p", 500)))
    assert "query sale" in refused(
        output, Named("sale", urls("s", 500), may_be_empty=True), Named("shop", urls("p", 500))
    )
    sale = Named("sale", [], may_be_empty=True)
    assert "query shop" in refused(output, sale, Named("shop", urls("p", 300)))
    assert run(output, sale, Named("shop", urls("p", 490))).removed == 910


@pytest.mark.parametrize("change", [{"shops": []}, {"articles": urls("a", 150)}])
def test_sources_are_judged_against_a_set_that_remembers_none(output, change):
    write_unmarked_set(output.parent, list(SITE.values()))
    assert f"query {next(iter(change))}" in refused(output, *named(SITE | change))
    assert run(output, *named(SITE | {"articles": urls("a", 110, 410), "offer": urls("o", 1, 2)})).removed == 111


def test_an_empty_source_excuses_no_other_in_a_set_that_remembers_none(output):
    write_unmarked_set(output.parent, [urls("p", 500), urls("sale", 900)])
    sale = Named("sale", [], may_be_empty=True)
    assert "query shop" in refused(output, sale, Named("shop", urls("p", 300)))
    assert run(output, sale, Named("shop", urls("p", 490))).removed == 910


def test_a_builders_sitemap_for_another_address_is_nothing_to_lose(output):
    write_unmarked_set(output.parent, [urls("p", 20)])
    output.write_text(output.read_text().replace(URL, "http://localhost:1313/"))
    assert run(output, urls("p", 20)).url_count == 20


@pytest.mark.parametrize(
    "batches", [[["b", "a", "b"]], [["a", "a"]], [["a", "c"], ["b"]], [["a", "b"], [], ["b"]]], ids=str
)
def test_a_source_out_of_order_is_refused(output, batches):
    class Disorderly:
        def batches(self, workspace):
            return (Batch([URL + path for path in paths]) for paths in batches)

    run(output, ["/a"])
    assert "source 1 (Disorderly) gave" in refused(output, Disorderly())


@pytest.mark.parametrize("delta_keep", [None, 3])
def test_the_run_after_a_wrong_clock_puts_the_index_right(output, delta_keep):
    from_rows(output, pages(range(9)), max_urls=3)
    with mock.patch("time.time", return_value=time.time() + 10 * 365 * 86_400):
        from_rows(output, pages([0, 1, 3, 4, 5, 6, 7, 8, 9]), max_urls=3, delta_keep=delta_keep)
    next_year = str(time.gmtime().tm_year + 2)
    assert max(fields["lastmod"] for fields in fields_by_loc(parse(output)).values()) > next_year
    from_rows(output, pages([0, 1, 3, 4, 5, 6, 7, 8, 9]), max_urls=3, delta_keep=delta_keep)
    assert max(fields["lastmod"] for fields in fields_by_loc(parse(output)).values()) < next_year
    assert not list(output.parent.glob("*delta*"))


def test_an_empty_directory_is_a_lost_mount(tmp_path):
    root = make_tree(tmp_path / "www", "a.html", "lost+found/")
    from_tree(root)
    (root / "a.html").unlink()
    with pytest.raises(SitemapError, match=r"www is empty.*--allow-shrink"):
        from_tree(root)
    assert from_tree(root, allow_shrink=True).removed == 1
    assert from_tree(root).status == "unchanged"


@pytest.fixture
def tree(tmp_path):
    names = [f"{folder}/{number}.html" for folder, size in [("blog", 700), ("a/media", 100)] for number in range(size)]
    root = make_tree(tmp_path / "www", "a/about.html", "a/media/index.html", *names)
    from_tree(root, max_urls=60)
    return root


@pytest.mark.parametrize("placeholder", [[], ["README"], ["index.html"]])
def test_a_folder_that_stands_empty_is_a_lost_mount(tree, placeholder):
    shutil.rmtree(tree / "a/media")
    make_tree(tree / "a/media", *placeholder)
    with pytest.raises(SitemapError, match=rf"media/? is still there, but all 10[01] URLs.* {URL}a/media/0.html"):
        from_tree(tree, max_urls=60)


@pytest.mark.parametrize("change", ["deleted", "one-page-left", "ignored"])
def test_a_folder_may_go_in_the_ordinary_ways(tree, change):
    for path in (tree / "a/media").iterdir() if change != "ignored" else ():
        if path.name != "50.html":
            path.unlink()
    if change == "deleted":
        shutil.rmtree(tree / "a/media")
    assert from_tree(tree, max_urls=60, filters={"patterns": ["media/"] * (change == "ignored")}).removed >= 100


@pytest.mark.parametrize("remembered", [True, False])
def test_one_empty_directory_among_several(tmp_path, output, remembered):
    roots = [make_tree(tmp_path / "www", *"abcdefghij"), make_tree(tmp_path / "docs", "guide.html")]

    def run_both(**options):
        directories = [DirectoryRequest(roots[0], URL), DirectoryRequest(roots[1], f"{URL}docs/", **options)]
        return run(output, directories=directories)

    run_both() if remembered else write_unmarked_set(output.parent, [[*"abcdefghij", "docs/guide.html"]])
    (roots[1] / "guide.html").unlink()
    with pytest.raises(SitemapError, match=r"docs is empty.*guide.html.*may_be_empty"):
        run_both()
    assert run_both(may_be_empty=True).removed == 1


def test_secrets_leave_with_no_refusal_and_no_trace(tmp_path, output):
    secrets = [f".git/objects/{number}" for number in range(300)]
    root = make_tree(tmp_path / "www", "a.html", "b.html", "draft.html", "id_rsa", *secrets)
    listed = ["a.html", "b.html", "draft.html", "gone.html"]
    from_rows(output, listed, delta_keep=5)
    from_rows(output, [*listed, "id_rsa", *secrets], delta_keep=5)
    changes = tmp_path / "changes.jsonl"
    result = from_tree(root, output, filters={"patterns": ["draft*"]}, delta_keep=5, changes_path=changes)
    assert (result.removed, result.change_examples["removed"]) == (303, [f"{URL}draft.html", f"{URL}gone.html"])
    assert [line for line in map(json.loads, changes.read_text().splitlines()) if line["change"] == "removed"] == [
        {"change": "removed", "loc": f"{URL}draft.html", "announce": False},
        {"change": "removed", "loc": f"{URL}gone.html"},
    ]
    assert not any(word in xml_bytes(path) for path in output.parent.iterdir() for word in (b".git", b"id_rsa"))


def test_the_memory_names_no_local_path_and_needs_no_writing(tmp_path, output):
    class Feed(Named):
        def changes(self, workspace, since):
            return None

    def run_at(read_up_to, rows=("/a",)):
        feed = Feed(f"postgresql://admin@db/{tmp_path}", rows)
        feed.read_up_to = read_up_to
        status = run(output, feed).status
        return status, read_published(GenerateRequest(URL, output)).memory[0].read_up_to[:10]

    assert run_at(None) == ("published", "")
    assert run_at("2026-01-02T00:00:00Z") == ("published", "2026-01-02")
    assert run_at("2026-01-03T00:00:00Z") == ("unchanged", "2026-01-02")
    assert run_at("2036-01-04T00:00:00Z", ["/a", "/b"]) == ("published", "2036-01-04")
    assert run_at("2026-01-05T00:00:00Z", ["/a", "/b"]) == ("published", "2026-01-05")
    assert "admin" not in output.read_text()
    assert tmp_path.name not in output.read_text()


@pytest.mark.parametrize("damage", ["every shard is deleted", "one shard is deleted", "the only file is cut short"])
def test_counts_still_guard_a_set_whose_urls_cannot_be_read(tmp_path, damage):
    output, settings = tmp_path / "out" / "sitemap.xml", {"max_urls": 500 if "shard" in damage else 5_000}
    from_rows(output, pages(range(1_000)), **settings)
    if "shard" not in damage:
        output.write_bytes(output.read_bytes()[:2_000])
    for shard in output.parent.glob("sitemap2.xml" if "one" in damage else "sitemap[0-9].xml"):
        shard.unlink()
    before = snapshot(output.parent)
    with pytest.raises(SitemapError, match="would shrink from 1,000 to 620 URLs"):
        from_rows(output, pages(range(620)), **settings)
    assert snapshot(output.parent) == before
    assert from_rows(output, pages(range(950)), **settings).url_count == 950
