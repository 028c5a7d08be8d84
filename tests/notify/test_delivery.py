"""The announcer on a real state file, against each answer of each service."""

import random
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
from hugesitemap.adapters.state.outbox import outbox_in
from hugesitemap.application import notify_delivery
from hugesitemap.application.request import GenerateRequest
from hugesitemap.composition.notify import announcer_over
from hugesitemap.domain.errors import ConfigurationError, PublishError
from hugesitemap.domain.notify import NotifySettings
from hugesitemap.domain.publishing.changes import UNLISTED, WITHHELD, ChangeBatch
from hugesitemap.domain.sitemap.batch import Batch

BASE = "https://example.com/"
SITEMAP = f"{BASE}site%20maps/sitemap.xml"
A, B = f"{BASE}a", f"{BASE}b"


def added(*locs):
    return [ChangeBatch(["added"] * len(locs), Batch(sorted(locs)))]


@pytest.fixture
def run(services, tmp_path):
    """One run that publishes the URLs, or that changes nothing when given none."""
    random.seed(0)

    def run(*locs, send=True, discard=False, **settings):
        request = GenerateRequest(BASE, tmp_path / "sitemap.xml", notify=services.settings(**settings))
        with closing(SqliteState(tmp_path / "state.sqlite")) as state:
            announcer = announcer_over(replace(request, send_notifications=send), outbox_in(state))
            if locs:
                announcer.stage(added(*locs))
                announcer.confirm()
            outcome = announcer.deliver(SITEMAP, discard_rest=discard)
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


def insisting(answer):
    """A passing fault outlasts the web layer's three attempts."""
    if answer == 429:
        return [(429, {"Retry-After": 0})] * 3
    return [answer] * (3 if answer == DROP or answer >= 500 else 1)


@pytest.mark.parametrize("answer", [200, 202, 301, 400, 403, 404, 405, 422, 429, 500, 503, DROP])
def test_a_lone_url_stays_queued_until_indexnow_accepts_it(services, run, answer):
    services.script["indexnow"] = insisting(answer)
    outcome = run(A)
    assert (fate(outcome), outcome.pending_urls) == (("sent", 0) if answer in (200, 202) else ("kept", 1))
    assert fate(run(B)) == "sent"
    assert services.urls == [A, B]


@pytest.mark.parametrize("bad", [[0], [999], [3, 4, 500]])
def test_a_bad_url_costs_only_itself(services, run, bad):
    locs = [f"{BASE}{number:03}" for number in range(1000)]
    services.bad_urls = {locs[at] for at in bad}
    outcome = run(*locs)
    assert sorted(services.urls) == [loc for loc in locs if loc not in services.bad_urls]
    assert (fate(outcome), outcome.pending_urls) == ("dropped", 0)
    assert all(f"{loc} will not be sent again" in " ".join(outcome.messages) for loc in services.bad_urls)
    assert services.asked["indexnow"] <= 5 + 20 * len(bad)


def test_many_bad_urls_are_worked_off_over_several_runs(services, run, monkeypatch):
    monkeypatch.setattr(notify_delivery, "_MOST_REFUSALS", 12)
    locs = [f"{BASE}{number:02}" for number in range(40)]
    services.bad_urls = set(locs[:12:2]) | {locs[20]}
    first = run(*locs)
    assert first.pending_urls > 0
    assert "the rest must wait" in " ".join(first.messages)
    assert any(run().pending_urls == 0 for _ in range(10))
    assert sorted(services.urls) == [loc for loc in locs if loc not in services.bad_urls]


def test_a_fault_of_the_key_or_host_keeps_the_queue_and_costs_few_requests(services, run):
    locs = [f"{BASE}{number:05}" for number in range(10_500)]
    services.bad_urls = set(locs)
    outcome = run(*locs, "https://z.example/")
    assert (fate(outcome), outcome.pending_urls, services.asked["indexnow"]) == ("kept", 10_500, 6)
    assert "accepts no URL of example.com" in " ".join(outcome.messages)
    services.bad_urls = set()
    assert run().sent_urls == 10_500


def test_a_new_key_is_not_said_to_be_rejected(services, run):
    services.read_key_file = lambda url: None
    assert "still verifying the key" in run(A).messages[0]


@pytest.mark.parametrize("service", ["indexnow", "ping"])
def test_a_notification_that_is_pending_for_over_a_day_fails_the_run(services, run, monkeypatch, service):
    now, settings = time.time(), {"ping": [services.ping_template()]}
    services.script[service] = [503] * 99
    assert fate(run(A, **settings)) == "kept"
    monkeypatch.setattr(time, "time", lambda: now + 23 * 3600)
    assert fate(run(A, B, **settings)) == "kept"
    monkeypatch.setattr(time, "time", lambda: now + 25 * 3600)
    overdue = run(**settings)
    assert (overdue.failed, overdue.try_again, "over a day" in overdue.messages[-1]) == (True, False, True)
    assert not run(send=False, **settings).failed, "or `generate --no-notify && notify` would never get to send"
    services.script[service] = []
    assert fate(run(**settings)) == "sent"
    assert set(services.urls) == {A, B}


def test_discarding_gives_up_only_on_what_cannot_be_sent(services, run):
    services.read_key_file = lambda url: KEY if url.startswith(BASE) else None
    outcome = run("https://cdn.example.com/x", A, discard=True)
    assert (services.urls, fate(outcome), outcome.messages[-1]) == ([A], "sent", "Discarded 1 URL for IndexNow.")
    assert run().messages == ()


def test_a_drained_outbox_gives_back_its_room(run, tmp_path):
    run(*(f"{BASE}{number:060}" for number in range(20_000)), send=False)
    assert (tmp_path / "state.sqlite").stat().st_size > 1_500_000
    run()
    assert (tmp_path / "state.sqlite").stat().st_size < 100_000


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
    services.script["indexnow"] = [200, *insisting(500)]
    outcome = run(*many)
    assert (outcome.sent_urls, outcome.pending_urls, services.asked["indexnow"]) == (10_000, 10_001, 4)
    run()
    assert services.urls == many


def test_a_key_rejected_for_one_host_holds_up_no_other(services, run):
    services.read_key_file = lambda url: KEY if url.startswith(BASE) else None
    outcome = run("https://cdn.example.com/x", A)
    assert (services.urls, outcome.pending_urls, outcome.try_again) == ([A], 1, True)
    services.script["indexnow"] = [403]
    assert "https://cdn.example.com/<key>.txt" in " ".join(run().messages)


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


def test_a_short_retry_after_is_waited_out(services, run):
    services.script["indexnow"] = [(429, {"Retry-After": 0})]
    assert (fate(run(A)), services.asked["indexnow"]) == ("sent", 2)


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
    services.script[service] = insisting(answer)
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
    services.script["ping"] = insisting(status)
    assert fate(run(A, **pings)) == expected
    run(**pings)
    assert (services.pings, services.urls) == ([SITEMAP] * (1 if expected == "dropped" else 2), [A])


@pytest.mark.parametrize("kind", [UNLISTED, WITHHELD])
def test_a_url_that_leaves_in_silence_leaves_the_queue_too(services, run, tmp_path, kind):
    run(A, B, send=False)
    with closing(SqliteState(tmp_path / "state.sqlite")) as state:
        outbox = outbox_in(state)
        outbox.stage([ChangeBatch([kind, kind], Batch([B, f"{BASE}c"]))])
        outbox.release([], queue_urls=True)
    run()
    assert services.urls == [A]


def test_a_full_state_file_refuses_the_run_and_keeps_the_queue(services, run, tmp_path):
    run(A, send=False)
    with closing(SqliteState(tmp_path / "state.sqlite")) as state:
        state.connection.execute("PRAGMA max_page_count = 1")
        with pytest.raises(PublishError, match="full"):
            outbox_in(state).stage(added(*(f"{B}{number}" for number in range(1000))))
    run()
    assert services.urls == [A]


def test_changes_that_went_live_outlast_a_state_file_that_fills_up(services, tmp_path):
    locs = sorted(f"{B}{number}" for number in range(1000))
    request = GenerateRequest(BASE, tmp_path / "sitemap.xml", notify=services.settings())
    with closing(SqliteState(tmp_path / "state.sqlite")) as state:
        announcer = announcer_over(request, outbox_in(state))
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
        outbox, live, expected = outbox_in(state), {}, set()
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
