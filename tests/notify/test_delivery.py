"""The announcer on a real state file, against each answer of each service."""

import sys
import time
from contextlib import closing
from dataclasses import replace
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.notify import ACCOUNT, DROP, KEY

from hugesitemap.adapters.state.database import SqliteState
from hugesitemap.adapters.state.outbox import SqliteOutbox
from hugesitemap.application.request import GenerateRequest
from hugesitemap.composition.notify import announcer_for
from hugesitemap.domain.errors import ConfigurationError, PublishError
from hugesitemap.domain.notify import NotifySettings
from hugesitemap.domain.publishing.changes import ChangeBatch
from hugesitemap.domain.sitemap.batch import Batch

BASE = "https://example.com/"
SITEMAP = f"{BASE}site%20maps/sitemap.xml"
A, B = f"{BASE}a", f"{BASE}b"


def added(*locs):
    return [ChangeBatch(["added"] * len(locs), Batch(sorted(locs)))]


@pytest.fixture
def run(services, tmp_path):
    """One run that publishes the URLs, or that changes nothing when given none."""

    def run(*locs, send=True, **settings):
        request = GenerateRequest(BASE, tmp_path / "sitemap.xml", notify=services.settings(**settings))
        with closing(SqliteState(tmp_path / "state.sqlite")) as state:
            announcer = announcer_for(replace(request, send_notifications=send), state)
            if locs:
                announcer.stage(added(*locs))
                announcer.confirm()
            outcome = announcer.deliver(SITEMAP)
        for secret in (KEY, "hush"):
            assert secret not in repr(outcome)
            assert secret.encode() not in (tmp_path / "state.sqlite").read_bytes()
        return outcome

    return run


@pytest.fixture
def google(services, tmp_path):
    return {"indexnow_key": None, "search_console_credentials": services.write_credentials(tmp_path / "account.json")}


def fate(outcome):
    return "kept" if outcome.try_again else "dropped" if outcome.failed else "sent"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        *[(status, "sent") for status in (200, 202)],
        *[(status, "dropped") for status in (400, 422)],
        *[(status, "kept") for status in (301, 403, 404, 405, 429, 500, 503, DROP)],
    ],
)
def test_each_indexnow_answer_decides_the_fate_of_its_urls(services, run, answer, expected):
    services.script["indexnow"] = [answer]
    outcome = run(A)
    assert (fate(outcome), outcome.pending_urls) == (expected, expected == "kept")
    assert fate(run(B)) == "sent"
    assert services.urls == ([B] if expected == "dropped" else [A, B])


def test_requests_hold_10000_urls_of_one_host(services, run):
    many = [f"{BASE}{number}" for number in range(20_001)]
    assert run(*many, "https://example.com.au/x", "http://shop.example.com:8080/x").sent_urls == 20_003
    assert sorted((each["host"], len(each["urlList"])) for each in services.submissions) == [
        ("example.com", 1),
        ("example.com", 10_000),
        ("example.com", 10_000),
        ("example.com.au", 1),
        ("shop.example.com:8080", 1),
    ]


def test_a_failure_midway_keeps_only_what_was_not_sent(services, run):
    many = sorted(f"{BASE}{number}" for number in range(20_001))
    services.script["indexnow"] = [200, 500]
    outcome = run(*many)
    assert (outcome.sent_urls, outcome.pending_urls, services.asked["indexnow"]) == (10_000, 10_001, 2)
    run()
    assert services.urls == many


def test_a_key_rejected_for_one_host_holds_up_no_other(services, run):
    services.read_key_file = lambda url: KEY if url.startswith(BASE) else None
    outcome = run("https://cdn.example.com/x", A)
    assert (services.urls, outcome.pending_urls, outcome.try_again) == ([A], 1, True)
    assert "https://cdn.example.com/<key>.txt" in " ".join(outcome.messages)


def test_a_key_location_vouches_only_for_urls_below_it(services, run):
    run(A, f"{BASE}shop/1", f"{BASE}z", indexnow_key_location=f"{BASE}shop/hush.txt")
    assert [(each.get("keyLocation"), each["urlList"]) for each in services.submissions] == [
        (None, [A]),
        (f"{BASE}shop/hush.txt", [f"{BASE}shop/1"]),
        (None, [f"{BASE}z"]),
    ]


def test_the_queue_holds_each_url_once(services, run):
    run(A, send=False)
    held = run(A, B, send=False)
    assert (held.pending_urls, held.try_again, held.failed, services.asked["indexnow"]) == (2, False, False, 0)
    run()
    run()
    assert services.urls == [A, B]


def test_a_short_retry_after_is_waited_out(services, run, monkeypatch):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    services.script["indexnow"] = [(429, {"Retry-After": 7})]
    assert fate(run(A)) == "sent"
    assert sum(pauses) == 7


def test_endless_short_retry_afters_end_the_run(services, run):
    services.script["indexnow"] = [(429, {"Retry-After": 0})] * 9
    assert (fate(run(A)), services.asked["indexnow"]) == ("kept", 3)


@pytest.mark.parametrize("as_date", [False, True])
def test_a_long_retry_after_binds_later_runs(services, run, monkeypatch, as_date):
    now = time.time()
    services.script["indexnow"] = [(429, {"Retry-After": formatdate(now + 3600, usegmt=True) if as_date else 3600})]
    assert (fate(run(A)), fate(run(B)), services.asked["indexnow"]) == ("kept", "kept", 1)
    monkeypatch.setattr(time, "time", lambda: now + 3700)
    assert (fate(run()), services.urls) == ("sent", [A, B])


@pytest.mark.parametrize(
    ("given", "expected"),
    [(None, BASE), ("https://example.com", BASE), ("sc-domain:example.com", "sc-domain:example.com")],
)
def test_search_console_gets_the_sitemap_once_per_change(services, run, google, given, expected):
    run(A, **google, search_console_property=given)
    run(**google, search_console_property=given)
    assert services.sitemaps == [(expected, SITEMAP)]


@pytest.mark.parametrize(
    ("service", "answer", "expected"),
    [
        ("webmasters", 204, "sent"),
        *[("webmasters", status, "dropped") for status in (400, 404)],
        *[("webmasters", status, "kept") for status in (401, 403, 429, 500)],
        *[("token", status, "kept") for status in (400, 401, 503, DROP)],
    ],
)
def test_each_answer_of_google_decides_whether_it_is_asked_again(services, run, google, service, answer, expected):
    services.script[service] = [answer]
    outcome = run(A, **google)
    assert fate(outcome) == expected
    assert (ACCOUNT in " ".join(outcome.messages)) == (service == "webmasters" and answer in (401, 403))
    run(**google)
    assert len(services.sitemaps) == (expected != "dropped")


@pytest.mark.parametrize(
    "text", [None, "", "[]", "{}", '{"client_email": "a", "token_uri": "", "private_key": "hush"}']
)
def test_unusable_credentials_keep_the_submission(services, run, google, text):
    path = google["search_console_credentials"]
    path.unlink() if text is None else path.write_text(text)
    assert fate(run(A, **google)) == "kept"
    services.write_credentials(path)
    assert (fate(run(**google)), len(services.sitemaps)) == ("sent", 1)


def test_a_missing_extra_is_named(run, google, monkeypatch):
    monkeypatch.setitem(sys.modules, "google.oauth2", None)
    assert "google-auth" in run(A, **google).messages[0]


@pytest.mark.parametrize(("status", "expected"), [(200, "sent"), (404, "dropped"), (410, "dropped"), (503, "kept")])
def test_a_ping_is_retried_without_repeating_the_others(services, run, status, expected):
    pings = {"ping": [services.ping_template(), services.ping_template() + "&second"]}
    services.script["ping"] = [status]
    assert fate(run(A, **pings)) == expected
    run(**pings)
    assert (services.pings, services.urls) == ([SITEMAP] * (1 if expected == "dropped" else 2), [A])


def test_a_full_state_file_refuses_the_run_and_keeps_the_queue(services, run, tmp_path):
    run(A, send=False)
    with closing(SqliteState(tmp_path / "state.sqlite")) as state:
        state.connection.execute("PRAGMA max_page_count = 1")
        with pytest.raises(PublishError, match="full"):
            SqliteOutbox(state).stage(added(*(f"{B}{number}" for number in range(1000))))
    run()
    assert services.urls == [A]


def test_changes_that_went_live_outlast_a_state_file_that_fills_up(services, tmp_path):
    locs = sorted(f"{B}{number}" for number in range(1000))
    request = GenerateRequest(BASE, tmp_path / "sitemap.xml", notify=services.settings())
    with closing(SqliteState(tmp_path / "state.sqlite")) as state:
        announcer = announcer_for(request, state)
        announcer.stage(added(*locs))
        state.connection.execute("PRAGMA max_page_count = 1")
        announcer.confirm()
        assert announcer.deliver(SITEMAP).try_again
        state.connection.execute("PRAGMA max_page_count = 10000")
        announcer.settle(lambda: iter([Batch(locs)]))
        announcer.deliver(SITEMAP)
    assert services.urls == locs


versions = st.dictionaries(st.sampled_from([BASE + name for name in "abcdef"]), st.sampled_from(["0.1000", "0.2000"]))


@given(st.lists(st.tuples(versions, st.sets(st.sampled_from("abcdef"))), max_size=5))
def test_the_queue_is_exactly_what_interrupted_runs_made_live(tmp_path_factory, runs):
    with closing(SqliteState(tmp_path_factory.getbasetemp() / "absent.sqlite", dry_run=True)) as state:
        outbox, live, expected = SqliteOutbox(state), {}, set()
        for wanted, published in runs:
            locs = sorted(loc for loc in live | wanted if live.get(loc) != wanted.get(loc))
            kinds = ["changed" if loc in wanted else "removed" for loc in locs]
            outbox.stage([ChangeBatch(kinds, Batch(locs, priorities=[(live | wanted)[loc] for loc in locs]))])
            done = {loc for loc in locs if loc[-1] in published}
            live = {loc: value for loc in live | wanted if (value := (wanted if loc in done else live).get(loc))}
            expected |= done
            outbox.release([], queue_urls=True, live=[Batch(list(live), priorities=list(live.values()))])
            assert list(outbox.queued("")) == sorted(expected)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"indexnow_key": "hush"}, "indexnow_key"),
        ({"indexnow_key": "hush/../../x"}, "indexnow_key"),
        ({"indexnow_key_location": f"{BASE}hush.txt"}, "without indexnow_key"),
        ({"indexnow_key": KEY, "indexnow_key_location": "/hush.txt"}, "indexnow_key_location"),
        ({"indexnow_key": KEY, "indexnow_key_location": f"{BASE}hush/"}, "indexnow_key_location"),
        ({"indexnow_endpoint": "hush.example"}, "indexnow_endpoint"),
        ({"search_console_property": BASE}, "without search_console_credentials"),
        ({"search_console_credentials": "a.json", "search_console_property": "example.com"}, "sc-domain:"),
        ({"ping": [f"{BASE}hush?u={{url}}"]}, "placeholder"),
        ({"ping": ["https://user:hush@example.com/"]}, "ping address 1"),
    ],
)
def test_a_wrong_setting_is_named_but_never_quoted(settings, named):
    with pytest.raises(ConfigurationError, match=named) as error:
        NotifySettings(**settings)
    assert "hush" not in str(error.value)


def test_settings_show_no_secret():
    settings = NotifySettings(indexnow_key="hush-hush", indexnow_key_location=f"{BASE}hush", ping=f"{BASE}hush")
    assert "hush" not in repr(settings)
