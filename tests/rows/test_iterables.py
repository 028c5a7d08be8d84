import sqlite3
from collections import namedtuple
from contextlib import ExitStack, closing
from datetime import date
from decimal import Decimal
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.rows import fields_of, read, workspace_for

from hugesitemap.application.rows import IterableSource, explicit_batch
from hugesitemap.domain.errors import ConfigurationError, SourceError
from hugesitemap.domain.model import SitemapEntry

DATED = {"/a": {"lastmod": "2026-03-04"}}


@pytest.mark.parametrize(
    "row",
    [
        {"loc": "/a", "lastmod": "2026-03-04", "title": "unused"},
        {"URL": "/a", "Last Modified": "2026-03-04"},
        ("/a", "2026-03-04"),
        SitemapEntry("/a", "2026-03-04"),
        namedtuple("Page", "id lastmod path")(7, "2026-03-04", "/a"),
        SimpleNamespace(path="/a", lastmod="2026-03-04"),
        SimpleNamespace(path="00010002", get_absolute_url=lambda: "/a", lastmod="2026-03-04"),
        SimpleNamespace(get_absolute_url=lambda: "/a", lastmod="2026-03-04"),
    ],
)
def test_a_row_may_have_any_usual_shape_alone_or_among_others(row):
    assert read([row])[0] == DATED
    assert read(iter([row, "/b", None]))[0] == {**DATED, "/b": {}}


@pytest.mark.parametrize("factory", [None, sqlite3.Row, lambda _, row: {"path": row[1], "lastmod": row[0]}])
def test_a_cursor_is_read_by_its_column_names(factory):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.row_factory = factory
        assert read(connection.execute("SELECT '2026-03-04' AS LastMod, '/a' AS Path"))[0] == DATED


@pytest.mark.parametrize(("priority", "published"), [(1, {}), (0, {}), ("high", {}), (0.8, {"priority": "0.8000"})])
def test_a_models_rank_and_related_objects_are_not_published(priority, published):
    model = SimpleNamespace(get_absolute_url=lambda: "/a", priority=priority, images=[object()], news=True)
    found, tally = read([model])
    assert (found, tally.skipped) == ({"/a": published}, {})
    assert read([SimpleNamespace(loc="/a", priority=1)])[0] == {"/a": {"priority": "1.0000"}}


def test_every_kind_of_sqlalchemy_result_is_a_source():
    from sqlalchemy import create_engine, literal, orm, select

    class Base(orm.DeclarativeBase):
        pass

    class Product(Base):
        __tablename__ = "products"
        slug: orm.Mapped[str] = orm.mapped_column(primary_key=True)
        lastmod: orm.Mapped[date]
        priority: orm.Mapped[int]

        @property
        def url(self):
            return f"/{self.slug}"

    engine = create_engine("sqlite://")
    Base.metadata.create_all(engine)
    with orm.Session(engine) as session:
        session.add(Product(slug="a", lastmod=date(2026, 3, 4), priority=1))
        whole, parts = select(Product), select(("/" + Product.slug).label("path"), Product.lastmod)
        for result in (
            lambda: session.execute(whole),
            lambda: session.execute(whole.execution_options(yield_per=1_000)),
            lambda: session.execute(whole).mappings(),
            lambda: session.execute(whole).all(),
            lambda: session.scalars(whole),
            lambda: session.query(Product),
            lambda: session.execute(parts),
            lambda: session.execute(parts).mappings(),
            lambda: session.connection().execute(parts),
        ):
            assert read(result())[0] == DATED
        assert read(session.execute(select(Product.slug)))[0] == {"/a": {}}
        swapped = select(Product.lastmod, literal("/b").label("path"))
        assert read([*session.execute(parts), *session.execute(swapped)])[0] == {**DATED, "/b": DATED["/a"]}
        with_more = session.execute(select(Product, literal("daily").label("changefreq")))
        assert read(with_more)[0] == {"/a": {"lastmod": "2026-03-04", "changefreq": "daily"}}
    engine.dispose()


def test_large_rows_are_fetched_a_few_at_a_time():
    sizes = []

    def fetchmany(size):
        sizes.append(size)
        return [{"loc": "/a", "images": " " * 50_000}] * size if len(sizes) < 3 else []

    assert list(read(SimpleNamespace(fetchmany=fetchmany))[0]) == ["/a"]
    assert sizes == [100, 20, 20]


def test_an_entry_keeps_a_priority_of_zero():
    assert read([SitemapEntry("/a", priority=0)])[0] == {"/a": {"priority": "0.0000"}}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("hats", "/shop/hats"),
        (" /hats ", "/hats"),
        ("price list.pdf", "/shop/price%20list.pdf"),
        ("Help:Contents", "/shop/Help:Contents"),
        ({"path": 42}, "/shop/42"),
        ("example.com/hats", "/hats"),
        ("www.other.example/x", "https://www.other.example/x"),
        ("https://bücher.example/", "https://xn--bcher-kva.example/"),
    ],
)
def test_a_relative_loc_is_joined_to_the_base_and_a_bare_host_is_not(given, expected):
    hosts = ["www.other.example", "Bücher.example"]
    assert list(read([given], base_url="https://example.com/shop", allowed_hosts=hosts)[0]) == [expected]


@pytest.mark.parametrize(
    "given",
    [
        "Exported on Monday",
        "# comment",
        "N/A",
        "```",
        "mailto:a@example.com",
        "https:/a",
        "htps://a.b/",
        "/a\t2026",
        "https://example.com/a,https://example.com/b",
        "/a?b https://example.com/c",
        "/a\nb",
    ],
)
def test_what_is_no_url_is_counted_rather_than_joined_to_the_base(given):
    found, tally = read(["/kept", given])
    assert (list(found), tally.examples) == (["/kept"], {"invalid_url": [f"item 2: {given}"]})


@pytest.mark.parametrize(
    "url", ["https://a.example/", "https://example.com.evil.example/", "https://example.com:8443/"]
)
def test_a_url_on_a_host_that_the_site_does_not_name_is_counted(url):
    found, tally = read(["/a", url, "/z"])
    assert (list(found), tally.examples) == (["/a", "/z"], {"other_host": [f"item 2: {url}"]})


def test_a_url_with_a_password_is_left_out_and_never_shown():
    found, tally = read(["https://ann:hunter2@example.com/"])
    assert (found, tally.skipped) == ({}, {"invalid_url": 1})
    assert "hunter2" not in str(tally.examples)


def test_priorities_and_frequencies_are_spelled_or_counted():
    values = [("0,8", " Daily"), (Decimal("1"), None), (0, ""), ("８０％", "NULL"), (7, "dayly"), ("nan", "never")]
    found, tally = read({"loc": f"/{n}", "priority": p, "changefreq": c} for n, (p, c) in enumerate(values))
    assert [each.get("priority") for each in found.values()] == ["0.8000", "1.0000", "0.0000", "0.8000", None, None]
    assert [each.get("changefreq") for each in found.values()] == ["daily", None, None, None, None, "never"]
    assert tally.examples == {"invalid_changefreq": ["item 5: dayly"], "invalid_priority": ["item 5: 7", "item 6: nan"]}


@given(
    st.lists(
        st.fixed_dictionaries(
            {"loc": st.sampled_from(["/a", "a", "/é", "/%C3%A9", "/b"])},
            optional={
                "lastmod": st.sampled_from(["2026-03-04", "04.03.2026", "2026-03-04T01:00:00+01:00", "05.25.2026"]),
                "priority": st.sampled_from([0.1, 0.9]),
            },
        )
    ),
    st.randoms(),
)
def test_the_order_of_rows_does_not_matter(rows, random):
    found, _ = read(rows)
    assert list(read(random.sample(rows, len(rows)))[0].items()) == sorted(found.items())


def test_a_source_that_fails_midway_raises_rather_than_ends():
    def rows():
        yield "/a"
        raise ConnectionError("lost")

    with pytest.raises(SourceError, match="ConnectionError: lost"):
        read(rows())


@pytest.mark.parametrize(
    ("row", "message"), [({"slug": "a"}, "item 2 has no column named loc"), (object(), "item 2 has the type")]
)
def test_a_row_with_no_url_column_is_refused(row, message):
    with pytest.raises(SourceError, match=message):
        read(["/a", row])


@pytest.mark.parametrize("source", ["https://example.com/a", {"loc": "/a"}, SitemapEntry("/a")])
def test_a_single_row_is_not_taken_for_a_source(source):
    with pytest.raises(ConfigurationError, match="in a list"):
        IterableSource(source)


def explicit(*entries, **settings):
    with ExitStack() as cleanup:
        return fields_of([explicit_batch(entries, workspace_for(cleanup, **settings))])


def test_explicit_entries_are_sorted_and_get_the_default_priority():
    found = explicit(SitemapEntry("https://other.example/b", priority=0), SitemapEntry("/a"), SitemapEntry("/a"))
    assert list(found.items()) == [("/a", {"priority": "~0.5000"}), ("https://other.example/b", {"priority": "0.0000"})]
    assert explicit(SitemapEntry("/a"), default_priority=None) == {"/a": {}}


@pytest.mark.parametrize(
    "fields",
    [{"loc": "ftp://a.example/"}, {"loc": ""}, {"priority": 7}, {"priority": float("nan")}, {"changefreq": "dayly"}],
)
def test_a_bad_explicit_entry_is_a_configuration_error(fields):
    with pytest.raises(ConfigurationError, match=next(iter(fields))):
        explicit(SitemapEntry(**{"loc": "/a", **fields}))
