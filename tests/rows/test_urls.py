import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hugesitemap.domain.urls import path_spelled_as, spell, spell_all, spell_by_parser, spell_path

BASE = "https://example.com/shop/"
STARTS = [
    *("https://example.com/", "https://example.com/", "/", "/", "", "//", "http://a.b/", "https://example.com"),
    *("HTTPS://Example.com/", "https://example.com:443/", "https://example.com:8443/", "https://u:p@example.com/"),
    *(
        "https://bücher.example/",
        "https://xn--a.example/",
        "http://0x7f.1/",
        "http://[::1]/",
        "https:///",
        "http://a?/",
    ),
    *("ftp://example.com/", " https://example.com/", "http://a#/", "http://a\\b/"),
]
PIECES = [
    *"ab/./..?#%'\\ \n\t\0[]|^&=:@é\xa0\u3002😀\ud800",
    "%2e",
    "%2E",
    "%41",
    "%C3%A9",
    "%c3",
    "%2F",
    "%7E",
    "/../",
    "/./",
]
urls = st.builds(lambda start, rest: start + "".join(rest), st.sampled_from(STARTS), st.lists(st.sampled_from(PIECES)))
plain_urls = st.from_regex(r"(https://example\.com)?/[a-c][a-c/.?%2Fé語]{0,8}", fullmatch=True)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        pytest.param("/library/café", "https://example.com/library/caf%C3%A9", id="utf-8"),
        pytest.param("/th%C3%A9", "https://example.com/th%C3%A9", id="encoded-once"),
        pytest.param("/th%c3%a9", "https://example.com/th%C3%A9", id="escapes-in-capitals"),
        pytest.param("/search?q=a&b=2", "https://example.com/search?q=a&b=2", id="query"),
        pytest.param("/?a[]=1", "https://example.com/?a%5B%5D=1", id="brackets"),
        pytest.param("/100%", "https://example.com/100%25", id="bare-percent"),
        pytest.param("https://bücher.example/", "https://xn--bcher-kva.example/", id="idn"),
        pytest.param("HTTPS://Example.COM:443/a/../b#top", "https://example.com/b", id="normal-form"),
        pytest.param("hats", "https://example.com/shop/hats", id="relative"),
        pytest.param("https://user:secret@example.com/", None, id="credentials"),
        pytest.param("mailto:a@example.com", None, id="other-scheme"),
    ],
)
def test_a_url_has_one_spelling(given, expected):
    assert spell(given, BASE) == expected
    assert spell_all([given], BASE) == [expected or ""]


@settings(max_examples=300)
@given(st.lists(urls, max_size=6) | st.lists(plain_urls, max_size=6), st.sampled_from([BASE, None]))
def test_the_short_cuts_agree_with_the_parser(values, base):
    expected = [spell_by_parser(value, base) for value in values]
    assert [spell(value, base) for value in values] == expected
    assert spell_all(values, base) == [each or "" for each in expected]


def test_every_escape_is_judged_in_bulk_as_by_the_parser():
    values = [f"{BASE}a%{byte:02{case}}" for byte in range(256) for case in "xX"]
    assert spell_all(values) == [spell_by_parser(value) for value in values]


@given(st.text(st.sampled_from("a=%3D _\r\n\t\0é😀/")))
def test_a_spelled_path_reads_back(path):
    assert path_spelled_as(spell_path(path)) == path
