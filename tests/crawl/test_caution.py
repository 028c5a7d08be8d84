"""Links that act are never requested, and what is no page is not listed."""

import pytest
from support.web import Reply, canonical, crawl, page, redirect

from hugesitemap.domain.crawl.addresses import Addresses
from hugesitemap.domain.crawl.settings import CrawlSettings
from hugesitemap.domain.errors import SourceError

SITE = "https://site.test"
LOGIN = {"headers": {"Cookie": "session=1"}}


def for_paths(text):
    return pytest.mark.parametrize("path", text.split())


def refusal(path, **settings):
    return Addresses(CrawlSettings(SITE, **settings)).why_not_fetched(SITE + path)


@for_paths("""
    /logout /logout.php /en/accounts/log-out/ /users/sign_out /app/logout?next=/ /index.php/Special:UserLogout
    /posts/5/delete /comment/delete/5 /files/delete.php?id=1 /account/delete /unsubscribe?id=3 /cart/add/5
    /basket/remove/2/ /shop/add-to-cart/7 /?add-to-cart=5 /cart/?remove_item=ab /p?add_to_wishlist=1 /x?_wpnonce=abc
    /x?a=1&csrf_token=abc /x?token=abc /course?sesskey=abc /x?delete=5 /?logout /wp-login.php?action=logout
    /comment.php?c=1&action=trashcomment /index.php?title=A&action=rollback /index.php?route=checkout/cart/add
    /index.php?route=account%2Flogout /index.php?task=user.logout /?q=user/logout
""")
def test_a_link_that_acts_is_refused_with_and_without_a_login(path):
    assert refusal(path) == refusal(path, **LOGIN) == "acting_link"


@for_paths("""
    /docs/sql/delete /wiki/Logout /docs/cart/add /array/remove/ /blog/logout /posts/a-slug/delete /delete_comment/5
    /orders/5/cancel /comments/5/approve /post/deleteComment /user/ajax_logout /remove-background /index.php/Delete
    /lists/62ccww/add/3/ /addresses/2/set-default
""")
def test_what_may_be_a_page_is_refused_only_with_a_login(path):
    assert (refusal(path), refusal(path, **LOGIN)) == (None, "acting_link")


@for_paths("""
    /blog/how-to-delete-an-account /2023/11/logout/ /removed /deleted-scenes /removers /delhi /cartography /tokens
    /catalogue/delete_3/ /administration /author/admin/ /blog/?page=2 /?p=12 /?page_id=3&lang=de /watches /likely
""")
def test_an_ordinary_page_is_always_fetched(path):
    assert refusal(path) is refusal(path, **LOGIN) is None


@pytest.mark.parametrize(
    ("path", "word", "expected"),
    [
        ("/wp-admin/edit.php", {}, "admin_area"),
        ("/en/accounts/addresses/2/default-for-billing/", {}, "admin_area"),
        ("/docs/account/settings", {}, None),
        ("/admin/", {"include": ["."]}, "admin_area"),
        ("/dashboard/a", {"include": ["/dashboard/"]}, None),
        ("/admin/5/delete", {"treat_as_page": ["/admin/"]}, "acting_link"),
        ("/docs/delete", {"treat_as_page": ["/docs/delete$"]}, None),
        ("/item?id=3", {}, "unknown_parameter"),
        ("/item?id=3", {"keep_params": ["id"]}, None),
        ("/item?id=3", {"params": [{"match": "/item", "keep": ["id"]}]}, None),
        ("/item?action=delete", {"keep_params": ["action"]}, "acting_link"),
    ],
)
def test_with_a_login_the_users_word_opens_only_what_it_names(path, word, expected):
    assert refusal(path, **LOGIN, **word) == expected


def test_no_way_leads_to_a_link_that_acts(site, tmp_path):
    marked = '<a href="/posts/1" data-method="delete">x</a><a href="/close" data-method="post">x</a>'
    site.pages = {
        "/": page("/logout", "/via", "/do?_wpnonce=hunter2", "/wp-admin/", "/list", "/c", text=marked),
        "/via": redirect("/users/sign_out"),
        "/c": page(head=canonical("/5/delete")),
        "/list": page("/posts/1"),
        "/posts/1": page(),
        "/sitemap.xml": Reply(f"{site.url}/signout\n", type="text/plain"),
    }
    crawled = crawl(tmp_path, site.url, strip_query=True, respect_robots=False, **LOGIN)
    assert set(site.paths()) == {"/", "/via", "/c", "/list", "/posts/1"}
    assert (crawled.result.skipped["acting_link"], crawled.result.skipped["admin_area"]) == (6, 1)
    assert "hunter2" not in repr(crawled.result)
    with pytest.raises(SourceError, match="a link that acts"):
        crawl(tmp_path, site.url, "/logout")


def guarded(reply, refusal=None):
    refusal = refusal or redirect("/login", 302)
    return lambda handler: reply if {"Cookie", "Authorization"} & set(handler.headers) else refusal


@pytest.mark.parametrize("header", ["Cookie", "Authorization"])
def test_what_only_the_login_may_see_is_listed_only_where_it_guards_the_whole_site(site, tmp_path, header):
    login = {"headers": {header: "a=1"}}
    site.pages = {"/": page("/private", "/public"), "/private": guarded(page()), "/public": page()}
    assert crawl(tmp_path, site.url, **login).paths == {"/", "/public"}
    assert crawl(tmp_path, site.url, treat_as_page=["/private"], **login).paths == set(site.pages)
    site.pages["/"] = guarded(page("/private", "/public"))
    assert crawl(tmp_path, site.url, **login).paths == set(site.pages)


def test_a_start_in_the_back_end_neither_enters_nor_lists_it(site, tmp_path):
    site.pages = {"/wp-admin/": guarded(page("post-new.php"), Reply(status=403))}
    with pytest.raises(SourceError, match="shown only with a login"):
        crawl(tmp_path, site.url, "/wp-admin/", **LOGIN)
    assert [each.headers["Cookie"] for each in site.log if "wp-admin" in each.path] == [None]


@pytest.mark.parametrize("gate", [{}, {"Authorization": "Basic eDp4"}], ids=["public", "staging"])
def test_the_login_is_not_sent_where_other_visitors_are_turned_away(site, tmp_path, gate):
    turned_away = {"/star/1": redirect("/login?next=%2Fstar%2F1"), "/pin/1": Reply(status=403), "/tip/1": redirect("/")}
    pages = {"/": page(*turned_away, "/draft", "/gone", "/old"), "/old": redirect("/new"), "/new": page()}

    def answer(handler):
        if handler.headers["Authorization"] != gate.get("Authorization"):
            return Reply(status=401)
        private = dict.fromkeys([*turned_away, "/draft"], page()) if handler.headers["Cookie"] else turned_away
        return (pages | private).get(handler.path, Reply(status=404))

    site.fallback = answer
    crawled = crawl(tmp_path, site.url, headers=LOGIN["headers"] | gate)
    assert (crawled.paths, crawled.result.skipped) == ({"/", "/new"}, {"needs_login": 3, "redirect": 2, "broken": 1})
    assert not turned_away.keys() & {each.path for each in site.log if each.headers["Cookie"]}


def test_a_site_may_live_in_a_folder_named_dashboard(site, tmp_path):
    site.pages = {"/dashboard/": guarded(page("a")), "/dashboard/a": guarded(page())}
    assert crawl(tmp_path, site.url, "/dashboard/", **LOGIN).paths == set(site.pages)


def test_unknown_parameters_are_named_with_their_flag(site, tmp_path):
    site.pages = {"/": page("/item?sku=1")}
    assert "such as sku. Name those that only choose a page in --keep-param" in "".join(
        crawl(tmp_path, site.url, **LOGIN).result.warnings
    )


def test_machinery_and_views_are_followed_and_not_listed(site, tmp_path):
    views = ["/shoes?page=1", "/shoes?sort=price", "/shoes?color=red", "/shoes?sort=price&page=2", "/shoes?redirect=no"]
    machinery = ["/en-gb/accounts/login/?next=/", "/basket/", "/p/1/reviews/add/", "/search?q=a"]
    real = ["/shoes", "/shoes?page=2", "/index.php/Basket", "/basket/wicker", "/register", "/hats?sort=new"]
    site.fallback = page(title="Shoes")
    site.pages = {
        "/": page(*views, *machinery, *real),
        "/shoes?color=red": page("/only-red", "/shoes?color=red&size=9", "/shoes?color=red&page=2", title="Shoes"),
        "/basket/": page("/delivery"),
        "/hats?sort=new": page(head=canonical("/hats?sort=new")),
        "/sitemap.xml": Reply(f"{site.url}/register\n", type="text/plain"),
    }
    crawled = crawl(tmp_path, site.url)
    assert crawled.paths == {"/", *real, "/only-red", "/delivery"}
    assert crawled.result.skipped == {"other_view": 6, "utility_page": 4, "view_of_a_view": 1}
    assert {"/basket/", "/shoes?color=red"} < crawl(
        tmp_path, site.url, treat_as_page=["/basket/$"], keep_params=["color"]
    ).paths


def test_what_only_looks_like_a_view_is_listed(site, tmp_path):
    site.pages = {
        "/": page("/?page=1", "/list?sort=name", "/shop?brand=acme", title="Site"),
        "/?page=1": page(title="About us - Site"),
        "/list?sort=name": page(),
        "/shop?brand=acme": page(title="Acme tools"),
        "/shop": page(title="Tools"),
    }
    crawled = crawl(tmp_path, site.url)
    assert crawled.paths == set(site.pages)
    assert crawled.result.tally.broken_links == []


def test_views_that_an_earlier_run_listed_leave_with_no_refusal(site, tmp_path):
    site.pages, site.fallback = {"/": page(*(f"/?sort={n}" for n in range(9)))}, page()
    assert len(crawl(tmp_path, site.url, keep_params=["sort"]).paths) == 10
    assert crawl(tmp_path, site.url).paths == {"/"}


def test_paging_is_followed_when_queries_are_stripped(site, tmp_path):
    site.pages = {
        "/": page("/shop?page=2&amp;x=1"),
        "/shop?page=2": page("/late?ref=2"),
        "/shop": page(),
        "/late": page(),
    }
    assert crawl(tmp_path, site.url, strip_query=True).paths == {"/", "/shop", "/late"}
    assert "/shop?page=2" in crawl(tmp_path, site.url, strip_query=True, keep_params=["page"]).paths


def test_a_query_is_fetched_and_listed_as_the_site_spells_it(site, tmp_path):
    own, other_order = "/?route=product&product_id=4", "/?product_id=4&route=product"
    site.pages = {"/": page(own), own: page(), other_order: page()}
    assert crawl(tmp_path, site.url).paths == set(site.paths()) == {"/", own}
    site.pages["/"] = page(other_order, own)
    assert crawl(tmp_path, site.url).paths == {"/", own}
    site.pages[other_order] = page(head=canonical(own))
    assert crawl(tmp_path / "anew", site.url).paths == {"/", own}


def test_a_page_closed_to_googlebot_alone_is_followed_and_not_listed(site, tmp_path):
    site.pages = {"/": page("/a"), "/a": page("/b"), "/b": page()}
    site.pages["/robots.txt"] = Reply("User-agent: Googlebot\nDisallow: /a")
    crawled = crawl(tmp_path, site.url)
    assert (crawled.paths, crawled.result.skipped) == ({"/", "/b"}, {"closed_to_google": 1})


def test_robots_txt_is_followed_to_another_host_without_our_headers(site, other, tmp_path):
    site.pages = {"/": page("/no"), "/robots.txt": redirect(f"{other.url}/robots.txt")}
    other.pages = {"/robots.txt": Reply("User-agent: *\nDisallow: /no")}
    assert crawl(tmp_path, site.url, **LOGIN).result.skipped == {"robots_txt": 1}
    assert [request.headers["Cookie"] for request in other.log] == [None]
