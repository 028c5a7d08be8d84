from datetime import date, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.rows import NOW, read

from hugesitemap.domain.errors import SourceError
from hugesitemap.domain.rows.dates import read_date
from hugesitemap.domain.settings import zone_named
from hugesitemap.domain.sitemap.dates import plausible_seconds, seconds_of


def lastmods(values, **settings):
    found, tally = read([(f"/{number:05}", value) for number, value in enumerate(values)], **settings)
    return [fields.get("lastmod") for fields in found.values()], tally.skipped


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        *((absent, None) for absent in (None, "", " ", "NULL", "\\N", float("nan"))),
        *(
            (day, "2026-03-04")
            for day in (
                *("2026-03-04", " 2026-03-04 ", "04.03.2026", "4.3.26", "4. 3. 2026", "2026/3/4", "20260304"),
                *("4 March 2026", "Mar 4, 2026", "March 4th, 2026", "04-Mar-26", "Wednesday, 4 March 2026"),
                *(date(2026, 3, 4), 20260304, 46085, b"2026-03-04"),
            )
        ),
        *(
            (time, "2026-03-04T05:06:07Z")
            for time in (
                *("2026-03-04 05:06:07", "2026-03-04T05:06:07.891Z", "2026-03-04 05:06:07+00", "20260304050607"),
                *("Wed, 04 Mar 2026 05:06:07 GMT", "2026-03-04 05:06:07 UTC", "Mar 4, 2026 5:06:07 AM"),
                *(1772600767, "1772600767", 1772600767.5, 1772600767000, datetime(2026, 3, 4, 5, 6, 7, 8)),
                datetime(2026, 3, 4, 6, 6, 7, tzinfo=timezone(timedelta(hours=1))),
            )
        ),
        ("2026-03-04T05:06", "2026-03-04T05:06:00Z"),
        ("2026-03-04 12:06 am", "2026-03-04T00:06:00Z"),
        ("2026-03-04 05:06:07+01", "2026-03-04T05:06:07+01:00"),
        ("2026-03-04T05:06:07-0330", "2026-03-04T05:06:07-03:30"),
        ("2026-03-04T05:06:07+15:00", "2026-03-03T14:06:07Z"),
        ("2024-02-29", "2024-02-29"),
    ],
)
def test_a_date_is_read_as_people_and_programs_spell_it(value, expected):
    assert lastmods([value]) == ([expected], {})


def test_a_time_with_no_zone_gains_the_configured_one():
    values = ["2026-03-04 05:06:07", datetime(2026, 7, 4, 5, 6, 7), "2026-03-04", "2026-03-04 05:06:07Z", 1772600767]
    assert lastmods(values, timezone="Europe/Vienna")[0] == [
        *("2026-03-04T05:06:07+01:00", "2026-07-04T05:06:07+02:00", "2026-03-04"),
        *("2026-03-04T05:06:07Z", "2026-03-04T05:06:07Z"),
    ]


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        *(
            (bad, "invalid_lastmod")
            for bad in ("soon", "2026-02-30", "2026-03", "2026", "13/13/2026", "infinity", True)
        ),
        *((bad, "invalid_lastmod") for bad in ("2026-03-04 25:00:00", "2026-03-04 05:06:07 EST", "0000-00-00")),
        *((bad, "implausible_lastmod") for bad in ("2100-01-01", "1970-01-01 00:00:00", 0, -5, date(1, 1, 1))),
        ("2027-01-02T00:00:01Z", "implausible_lastmod"),
    ],
)
def test_a_bad_date_is_counted_and_its_url_stays(value, reason):
    assert lastmods([value, "2026-03-04"]) == ([None, "2026-03-04"], {reason: 1})


@pytest.mark.parametrize(
    ("doubtful", "witness", "expected"),
    [
        ("03/04/2026", "25/04/2026", "2026-04-03"),
        ("03/04/2026", "04/25/2026", "2026-03-04"),
        ("03.04.2026", "04.25.2026", "2026-03-04"),
        ("3-4-26 17:00", "25-4-26", "2026-04-03T17:00:00Z"),
    ],
)
def test_one_date_anywhere_in_the_column_settles_day_and_month(doubtful, witness, expected):
    gap = [None] * 6_000
    assert lastmods([doubtful, *gap, witness])[0][0] == expected
    assert lastmods([witness, *gap, doubtful])[0][-1] == expected


@pytest.mark.parametrize("values", [["03/04/2026", "05/05/2026", "2026-04-25"], ["25/04/2026", "04/25/2026"]])
def test_a_column_that_no_value_settles_or_that_contradicts_itself_is_refused(values):
    with pytest.raises(SourceError, match=rf"item 1: {values[0]}.*date_format"):
        lastmods(values)


def test_duplicates_are_compared_by_their_settled_dates():
    found, _ = read([("/a", "01/05/2026"), ("/a", "02/03/2026"), ("/b", "12/25/2025")])
    assert found["/a"] == {"lastmod": "2026-02-03"}


def test_a_settled_date_in_the_future_is_dropped():
    assert lastmods(["01/06/2027", "25/04/2026"]) == ([None, "2026-04-25"], {"implausible_lastmod": 1})


near_iso = st.from_regex(
    r"(1970|1999|202[4-7])-[01][0-9]-[0-3][0-9]"
    r"([T ][0-2][0-9]:[0-6][0-9](:[0-6][0-9](\.[0-9]{1,6}){0,2})?(Z|[-+][01][0-9](:[036]0)?)?)?",
    fullmatch=True,
)
times = (
    st.datetimes(datetime(2025, 1, 1), datetime(2027, 2, 1))
    | st.datetimes(datetime(2026, 3, 29), datetime(2026, 3, 30))
).map(str)
epochs = st.integers(10**9, 10**10).map(str) | st.just("")


@settings(max_examples=150)
@given(
    st.lists(near_iso | times, min_size=1, max_size=5) | st.lists(epochs, min_size=1, max_size=3),
    st.sampled_from(["UTC", "Europe/London", "America/St_Johns", "Pacific/Kiritimati"]),
)
def test_the_bulk_path_agrees_with_reading_each_date(values, zone):
    readings = [read_date(value, zone_named(zone)) for value in values]
    expected = [each if each and seconds_of(each) in plausible_seconds(NOW) else None for each in readings]
    assert lastmods(values, timezone=zone)[0] == expected
