import json
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.rows import SITE, read

from hugesitemap.domain.sitemap.extension_rules import count_problems, linked_url, linked_urls, problems, retired_tags
from hugesitemap.domain.sitemap.extension_tags import VIDEO as VIDEO_TAGS

VIDEO = {"thumbnail_loc": f"{SITE}/t.jpg", "title": "A & <B>", "description": "D", "content_loc": f"{SITE}/v.mp4"}
NEWS = {"publication": {"name": "The Times", "language": "en"}, "publication_date": "2026-12-31", "title": "T"}


def columns(**given):
    found, tally = read([{"loc": "/page", **given}])
    return found["/page"], tally.skipped


@pytest.mark.parametrize(
    "value",
    [
        ["/a,1.jpg", "/é.jpg", "/a,1.jpg", None],
        '["/a,1.jpg", "/\\u00e9.jpg"]',
        [{"url": "/a,1.jpg"}, {"loc": "/é.jpg"}],
        f"{SITE}/a,1.jpg, {SITE}/é.jpg",
        "/a,1.jpg|/é.jpg",
    ],
)
def test_images_come_as_a_list_as_json_or_as_a_cell_of_urls(value):
    assert columns(images=value) == ({"images": [f"{SITE}/a,1.jpg", f"{SITE}/%C3%A9.jpg"]}, {})


def test_a_url_keeps_its_first_thousand_images():
    fields, skipped = columns(images=[f"/{number}.jpg" for number in range(1_002)])
    assert (len(fields["images"]), skipped) == (1_000, {"too_many_images": 2})


def test_a_video_is_spelled_and_ordered_as_the_schema_wants():
    given = {
        "live": False,
        "Tags": ["a", "b"],
        "platform": "Web, TV",
        "platform:relationship": "Allow",
        "rating": "4,5",
    }
    given |= {**VIDEO, "description": " two\nlines\0\ud800", "publication_date": datetime(2026, 3, 4), "duration": 60.0}
    fields, skipped = columns(videos=given)
    assert list(fields["videos"][0].items()) == [
        *{**VIDEO, "description": "two lines"}.items(),
        *{"duration": "60", "rating": "4.5", "publication_date": "2026-03-04T00:00:00Z", "tag": ["a", "b"]}.items(),
        *{"platform": "web tv", "platform:relationship": "allow", "live": "no"}.items(),
    ]
    assert skipped == {"control_character": 1}


@pytest.mark.parametrize(
    "change",
    [
        *({"title": None}, {"title": {"en": "T"}}),
        *({"content_loc": None}, {"content_loc": "/page"}, {"thumbnail_loc": "data:,"}),
        *({"duration": 0}, {"duration": 28_801}, {"rating": 5.1}, {"view_count": -1}, {"live": "maybe"}),
        {"publication_date": "03/04/2026"},
        *({"restriction": "IE"}, {"restriction": "UK", "restriction:relationship": "deny"}),
        {"uploader": "U", "uploader:info": "https://notexample.com/"},
    ],
)
def test_an_invalid_video_is_dropped_and_counted_and_the_rest_stays(change):
    assert columns(videos=[VIDEO | change, VIDEO]) == ({"videos": [VIDEO]}, {"invalid_video": 1})


@pytest.mark.parametrize(
    ("column", "value", "reason"),
    [
        ("images", '["/a.jpg"', "invalid_image"),
        ("images", "12", "invalid_image"),
        ("images", ["javascript:x"], "invalid_image"),
        ("images", "[" * 100_000, "invalid_image"),
        ("videos", "/v.mp4", "invalid_video"),
        ("news", [NEWS, NEWS], "invalid_news"),
        ("news", NEWS | {"publication": {"name": "N", "language": "english"}}, "invalid_news"),
        ("news", NEWS | {"publication_date": None}, "invalid_news"),
        *(("alternates", {code: "/x"}, "invalid_hreflang") for code in ("en-UK", "es-419", "gb", "english", "")),
        ("alternates", {"en": "mailto:x"}, "invalid_hreflang"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_invalid_extension_is_counted_and_its_url_stays(column, value, reason):
    assert columns(**{column: value}) == ({}, {reason: 1})


def test_an_overlong_text_is_shortened_and_counted_and_its_video_stays():
    fields, skipped = columns(videos=VIDEO | {"title": "x" * 101, "tag": list(map(str, range(33)))})
    assert fields == {"videos": [VIDEO | {"title": "x" * 99 + "…", "tag": list(map(str, range(32)))}]}
    assert skipped == {"text_shortened": 1, "unused_tag": 1}


def test_a_control_character_is_counted_as_a_value_and_a_line_break_is_not():
    found, tally = read([{"loc": "/page", "news": NEWS | {"title": "A\x0bB"}, "videos": VIDEO | {"title": "A\r\nB"}}])
    assert found["/page"] == {"videos": [VIDEO | {"title": "A B"}], "news": NEWS | {"title": "A B"}}
    assert (tally.skipped, tally.about_values) == ({"control_character": 1}, {"control_character"})


@given(st.lists(st.sampled_from(["/a", "b", f"{SITE}/c", "", " ", "#x", "\xa0", "/é", "/" + "x" * 2_047, "ftp://a/"])))
def test_linked_urls_are_spelled_in_bulk_as_one_by_one(urls):
    assert linked_urls(urls, f"{SITE}/") == [linked_url(url, f"{SITE}/") or "" for url in urls]


def test_retired_and_misspelt_tags_are_left_out_and_counted():
    found, tally = read([{"loc": "/page", "videos": VIDEO | {"category": "C", "duraton": 5}}])
    assert found["/page"] == {"videos": [VIDEO]}
    assert tally.examples == {
        "unused_tag": ["item 1: video:category", "item 1: video:duraton. Did you mean 'duration'?"]
    }


def test_news_may_name_its_publication_in_flat_fields():
    flat = {"publication_name": "The Times", "language": "en_GB", "publication_date": "31.12.2026", "title": "T"}
    assert columns(news=json.dumps(flat)) == ({"news": NEWS}, {})


def test_alternates_take_scripts_regions_locales_and_other_hosts():
    given = {"x-default": "/", "zh-Hant-TW": "https://tw.example/", "en_GB": "/page", "de": None}
    expected = {"en-GB": f"{SITE}/page", "x-default": f"{SITE}/", "zh-Hant-TW": "https://tw.example/"}
    assert columns(alternates=given) == ({"alternates": expected}, {})


def test_the_rules_name_what_only_a_foreign_file_can_get_wrong():
    children = [(f"video:{name}", {}, text) for name, text in reversed(VIDEO.items())]
    node = ("video:video", {}, [*children, ("video:category", {}, "C"), ("video:colour", {}, "red")])
    assert [sentence for _, sentence in problems(node, f"{SITE}/page")] == [
        "video:colour does not belong in video:video.",
        "The schema wants the tags of video:video in this order: "
        "thumbnail_loc, title, description, content_loc, category.",
    ]
    assert [code for code, _ in problems(node, f"{SITE}/page")] == ["invalid_video", "tag_order"]
    assert retired_tags(node) == ["video:category"]
    assert problems(("image:image", {}, [("image:loc", {}, "/relative.jpg")]), SITE)[0][0] == "invalid_image"
    assert [code for code, _ in count_problems([("image:image", {}, [])] * 1_001)] == ["too_many_images"]


keys = st.sampled_from([*VIDEO_TAGS, "publication", "url", "lang", "en"])
anything = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5) | st.just("/x"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=6,
)


@given(anything, st.dictionaries(keys, anything, max_size=2))
def test_whatever_the_columns_hold_what_is_kept_reads_back_unchanged(value, change):
    fields, _ = columns(images=value, videos=[VIDEO | change, value], news=NEWS | change, alternates=value)
    assert columns(**fields) == (fields, {})
