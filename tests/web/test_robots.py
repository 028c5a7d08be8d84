"""The examples are those of RFC 9309 and of Google's "How Google interprets the robots.txt specification"."""

import pickle
import re
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hugesitemap.domain.urls import spell
from hugesitemap.domain.web.robots import MAX_ROBOTS_BYTES, Robots

SITE = "https://site.test"


def allowed(text, path, agent="hugesitemap"):
    return Robots(text.encode(), agent).allows(spell(SITE + path))


@pytest.mark.parametrize(
    ("rule", "matching", "others"),
    [
        ("/", "/ /a", ""),
        ("/*", "/ /a", ""),
        ("/$", "/", "/a /?a"),
        *(
            (
                rule,
                "/fish /fish.html /fish/salmon.html /fishheads /fishheads/yummy.html /fish.php?id=anything",
                "/Fish.asp /catfish /?id=fish /desert/fish",
            )
            for rule in ("/fish", "/fish*")
        ),
        ("/fish/", "/fish/ /fish/?id=anything /fish/salmon.htm", "/fish /fish.html /animals/fish/ /Fish/Salmon.asp"),
        (
            "/*.php",
            "/index.php /folder/filename.php?parameters /folder/any.php.file.html /filename.php/",
            "/ /windows.PHP",
        ),
        (
            "/*.php$",
            "/filename.php /folder/filename.php /a.php.php",
            "/filename.php?parameters /filename.php/ /filename.php5 /windows.PHP",
        ),
        ("/fish*.php", "/fish.php /fishheads/catfish.php?parameters", "/Fish.PHP"),
        ("/foo/bar?baz=quz", "/foo/bar?baz=quz", "/foo/bar"),
        *(
            (f"/foo/bar?baz={address}", "/foo/bar?baz=https://foo.bar /foo/bar?baz=https%3A%2F%2Ffoo.bar", "")
            for address in ("https://foo.bar", "https%3A%2F%2Ffoo.bar")
        ),
        ("/foo/bar/ツ", "/foo/bar/%E3%83%84 /foo/bar/ツ", ""),
        ("/foo/bar/%e3%83%84", "/foo/bar/%E3%83%84", ""),
        ("/foo/bar/%62%61%7A", "/foo/bar/baz", ""),
        ("/this/path/exactly$", "/this/path/exactly", "/this/path/exactly/"),
        ("/this/*/exactly", "/this/path/exactly", "/this/exactly"),
        ("/path/file-with-a-%2A.html", "/path/file-with-a-*.html", "/path/file-with-a-b.html"),
        ("/path/foo-%24", "/path/foo-$", "/path/foo-"),
        ("/a%2Fb", "/a%2fb", "/a/b"),
        ("/*?f[]=", "/p?f[]=1 /p?f%5B%5D=1", "/p?f=1"),
        ("/a$b", "/a$b", "/a"),
        ("/ab*b$", "/abb", "/ab"),
        ("/a # and b", "/a", "/b"),
        ("/r", "/r", "/robots.txt"),
        ("", "", "/ /a"),
    ],
)
def test_what_a_rule_matches(rule, matching, others):
    text = f"User-agent: *\nDisallow: {rule}"
    assert [path for path in f"{matching} {others}".split() if not allowed(text, path)] == matching.split()


@pytest.mark.parametrize(
    ("path", "allow", "disallow", "expected"),
    [
        ("/page", "/p", "/", True),
        ("/folder/page", "/folder", "/folder", True),
        ("/page.htm", "/page", "/*.htm", False),
        ("/page.php5", "/page", "/*.ph", True),
        ("/", "/$", "/", True),
        ("/page.htm", "/$", "/", False),
        ("/example/page/disallowed.gif", "/example/page/", "/example/page/disallowed.gif", False),
        ("/folder/", "/folder/index.html", "/", True),
    ],
)
def test_the_longest_rule_wins_and_allow_wins_a_tie(path, allow, disallow, expected):
    assert allowed(f"user-agent: *\ndisallow: {disallow}\nallow: {allow}", path) is expected


RFC_EXAMPLE = """User-Agent: *
Disallow: *.gif$
Disallow: /example/
Allow: /publications/

User-Agent: foobot
Disallow:/
Allow:/example/page.html
Allow:/example/allowed.gif

User-Agent: barbot
User-Agent: bazbot
Disallow: /example/page.html

User-Agent: quxbot
"""


@pytest.mark.parametrize(
    ("agent", "closed"),
    [
        ("other", "/a.gif /example/page.html /example/allowed.gif"),
        ("FooBot", "/ /a.gif /publications/a.gif"),
        ("barbot", "/example/page.html"),
        ("bazbot", "/example/page.html"),
        ("quxbot", ""),
    ],
)
def test_the_example_of_the_rfc(agent, closed):
    paths = ["/", "/a.gif", "/example/page.html", "/example/allowed.gif", "/publications/a.gif"]
    assert [path for path in paths if not allowed(RFC_EXAMPLE, path, agent)] == closed.split()


@pytest.mark.parametrize(
    ("name", "agent", "binds"),
    [
        ("sitemap", "hugesitemap/4.0.0 (sitemap generator)", False),
        ("huge", "hugesitemap/4.0.0 (sitemap generator)", False),
        ("HugeSitemap", "hugesitemap/4.0.0 (sitemap generator)", True),
        ("Google", "googlebot", False),
        ("Googlebot-Image", "googlebot", False),
        ("Googlebot/2.1", "googlebot", True),
        ("googlebot*", "googlebot", True),
        ("*bot", "googlebot", False),
        ("mybot", "Mozilla/5.0 (compatible; MyBot/1.0; +https://site.test/bot)", True),
        ("bot", "Mozilla/5.0 (compatible; MyBot/1.0; +https://site.test/bot/1)", False),
    ],
)
def test_a_group_is_chosen_by_the_whole_product_token(name, agent, binds):
    assert allowed(f"User-agent: {name}\nDisallow: /", "/a", agent) is not binds


def test_groups_for_one_robot_are_merged_and_shut_out_the_general_one():
    text = (
        "disallow: /x\nuser-agent: a\ndisallow: /fish\nuser-agent: *\ndisallow: /carrots\nuser-agent: a\ndisallow: /s"
    )
    assert [allowed(text, path, "a") for path in ("/fish", "/s", "/carrots", "/x")] == [False, False, True, True]


@pytest.mark.parametrize("between", ["Crawl-delay: 5", "Sitemap: /map.xml", "Host: site.test", ""])
def test_only_a_rule_ends_a_group(between):
    assert not allowed(f"User-agent: a\n{between}\n\nUser-agent: b\nDisallow: /", "/", "a")


def test_a_crawl_delay_is_for_the_names_directly_above_it():
    robots = Robots(b"User-agent: a\nUser-agent: b\nCrawl-delay: 5\nUser-agent: *\nDisallow: /x\nCrawl-delay: 0.5")
    assert [robots.for_agent(agent).crawl_delay for agent in "abc"] == [5, 5, 0.5]
    assert Robots(b"User-agent: *\nCrawl-delay: nan").crawl_delay == 0


@pytest.mark.parametrize(
    "body",
    [
        b"\xef\xbb\xbfUser-agent: *\r\nDisallow: /caf\xc3\xa9\r\n",
        b"useragent : *\rDissallow:\t/caf%c3%a9 \r",
        b"User-agent *\nDisallow /caf\xc3\xa9",
        b"<html>\nUSER-AGENT: * # all\n\xff\xfe\nDISALLOW: /caf",
    ],
)
def test_untidy_files(body):
    assert not Robots(body).allows(f"{SITE}/caf%C3%A9")


def test_the_deciding_line_and_the_sitemaps_are_named():
    body = b"Sitemap: /a.xml\nUser-agent: *\nDisallow: /\nDisallow: /a # why\nAllow: /b\nSitemap: /a.xml\nSitemap:"
    robots = pickle.loads(pickle.dumps(Robots(body)))
    assert robots.rule_against(f"{SITE}/a") == "line 4, 'Disallow: /a # why'"
    assert robots.rule_against(f"{SITE}/b") == ""
    assert robots.sitemaps(f"{SITE}/robots.txt") == [f"{SITE}/a.xml"]


def test_what_follows_the_size_limit_is_not_read():
    assert allowed("User-agent: *\n" + "#" * MAX_ROBOTS_BYTES + "\nDisallow: /", "/")


def test_many_wildcards_and_long_lines_cost_little():
    started = time.process_time()
    assert allowed(f"User-agent: *\n{'a ' * 100_000}\n{'a' * 100_000}\nDisallow: /{'*a' * 500}b", "/" + "a" * 2_000)
    assert time.process_time() - started < 1


def texts(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=4).map(lambda parts: "/" + "".join(parts))


@given(
    st.lists(
        st.tuples(st.booleans(), texts("a", "b", "/", "*", "?", "%C3%A9"), st.sampled_from(["", "$"])), max_size=5
    ),
    st.lists(texts("a", "b", "/", "%C3%A9") | texts("a", "?"), min_size=1, max_size=8),
)
def test_one_url_and_a_batch_get_the_answers_of_a_regular_expression(rules, paths):
    def is_closed(path):
        matching = [
            (len(rule + end), allow)
            for allow, rule, end in rules
            if re.match(".*".join(map(re.escape, rule.split("*"))) + end, path)
        ]
        return not max(matching, default=(0, True))[1]

    lines = "".join(f"{'Allow' if allow else 'Disallow'}: {rule}{end}\n" for allow, rule, end in rules)
    robots = Robots(f"User-agent: *\n{lines}".encode())
    for batch in (sorted(paths), sorted(path for path in paths if "?" not in path)):
        assert robots.closed([SITE + path for path in batch]) == [
            at for at, path in enumerate(batch) if is_closed(path)
        ]
    assert [not robots.allows(SITE + path) for path in paths] == list(map(is_closed, paths))
