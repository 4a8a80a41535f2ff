import pytest

from ambang_pipelines.monitor.streak import LedgerEntry, follow_streak

WORDS = {"D": "DEGRADED", "U": "UNDERPOWERED", "O": "OK", "I": "INSUFFICIENT_DATA"}


def monthly(letters):
    return [
        LedgerEntry(f"2025-{month:02}-28", WORDS[each]) for month, each in enumerate(letters, 1)
    ]


@pytest.mark.parametrize(
    ("letters", "strikes", "retired_on"),
    [
        ("DUD", [1, 1, 2], "2025-03-28"),
        ("DID", [1, 1, 2], "2025-03-28"),
        ("DOD", [1, 0, 1], None),
        ("DDOO", [1, 2, 0, 0], "2025-02-28"),
        ("", [], None),
    ],
)
def test_only_ok_resets_the_streak_and_nothing_undoes_retire(letters, strikes, retired_on):
    after, now = follow_streak(monthly(letters), 2)
    assert [each.strikes for each in after] == strikes
    assert now.retired_on == retired_on


def test_a_month_strikes_once_and_its_strike_stands():
    entries = [LedgerEntry(f"2025-01-{day}", WORDS[each]) for day, each in enumerate("DDOD", 10)]
    now = follow_streak(entries, 2)[1]
    assert (now.strikes, now.retired_on, now.last.reading) == (1, None, "DEGRADED")


def test_an_untrusted_row_strikes_but_never_resets():
    others = [LedgerEntry("2025-02-10", "OK", False), LedgerEntry("2025-03-10", "DEGRADED", False)]
    assert follow_streak([*monthly("D"), *others], 2)[1].retired_on == "2025-03-10"


def test_a_lift_starts_the_count_again_and_keeps_the_last_verdict():
    lifted = follow_streak(monthly("DD"), 2, lifts=[2])[1]
    assert (lifted.strikes, lifted.retired_on, lifted.last.reading) == (0, None, "DEGRADED")
    assert follow_streak(monthly("DDD"), 2, lifts=[2])[1].retired_on is None
    assert follow_streak(monthly("DDDD"), 2, lifts=[2])[1].retired_on == "2025-04-28"


def test_a_lift_covers_the_rows_it_saw_whatever_their_dates():
    seen = [LedgerEntry("2025-11-03", "DEGRADED"), LedgerEntry("2025-12-01", "DEGRADED")]
    assert follow_streak([*seen, *monthly("DD")], 2, lifts=[2])[1].retired_on == "2025-02-28"
