import numpy as np
import pytest

from ambang_pipelines.cli.explain.receipt import explain_receipt
from ambang_pipelines.store.records import Records
from ambang_pipelines.strategy.findings import strategy_findings
from ambang_pipelines_tests.strategy.examples import (
    DIP,
    day,
    line,
    run_steps,
    total,
    write_lines,
    write_study,
)
from ambang_pipelines_tests.studies import edit, record_bytes

# LONG and right, SHORT and wrong, then LONG.
HISTORY = [line(0, 100), line(1, 103, rsi14=80, fields={"mood": 70}), line(2, 102)]


def recorded(folder, kind):
    return Records(folder / "records").read(kind)


def test_history_is_derived_graded_and_scored(tmp_path):
    lines = [*HISTORY, line(3, 102, fields={"atr14": None}), line(4, 200)]
    lines[1] = line(1, 103, rsi14=80, fields={"mood": 70, "phase": None})
    found = run_steps(write_study(tmp_path, lines))
    assert found.receipts.backfilled.all() and not (tmp_path / "records/receipts.jsonl").exists()
    assert list(found.outcomes.result) == ["correct", "wrong", "wrong", "not_evaluable"]

    pooled = total(found.calibration, "pooled")
    assert (pooled.n, pooled.small) == (3, True)
    assert (pooled.hit_rate, pooled.brier) == pytest.approx((1 / 3, (0.16 + 0.25 + 0.36) / 3))
    assert total(found.calibration, "abstention").n == 0
    cells = found.calibration.query("scope == 'directional'").dropna(subset="band")
    assert cells[["regime", "phase", "band", "n"]].values.tolist() == [
        ["calm", "range", "60-69", 2],
        ["calm", "unknown", "50-59", 1],
    ]
    counts = found.strategy_records[["n_receipts", "n_graded", "n_not_evaluable", "n_pending"]]
    assert counts.values.tolist() == [[5, 3, 1, 1]]
    assert found.snapshot_fields.set_index("field").resolved_share.to_dict() == {
        "price": 1, "atr14": 0.8, "regime": 1, "phase": 0.8, "rsi14": 1, "mood": 0.2
    }  # fmt: skip


def test_a_forward_receipt_and_its_outcome_are_recorded_once_and_stand(tmp_path):
    folder = write_study(tmp_path, HISTORY)
    assert list(run_steps(folder, day(2, 1)).receipts.backfilled) == [True, True, False]
    assert (len(recorded(folder, "receipts")), recorded(folder, "outcomes")) == (1, [])

    write_lines(folder, [*HISTORY, line(3, 110)])
    graded = run_steps(folder)
    (outcome,) = recorded(folder, "outcomes")
    assert (outcome["result"], outcome["move"]) == ("correct", 8)
    assert "changed" not in graded.warnings

    records = record_bytes(folder)
    again = run_steps(folder)
    assert again.receipts.equals(graded.receipts) and again.outcomes.equals(graded.outcomes)

    write_lines(folder, [*HISTORY[:2], line(2, 102, rsi14=50), line(3, 102)])
    rewritten = run_steps(folder)
    forward = rewritten.receipts.query("not backfilled").merge(rewritten.outcomes)
    assert forward[["side", "result"]].values.tolist() == [["LONG", "correct"]]
    assert "changed under 1 recorded receipt" in rewritten.warnings
    assert "would change 1 recorded outcome" in rewritten.warnings
    assert record_bytes(folder) == records


def test_a_feed_that_keeps_only_its_latest_snapshot_builds_a_forward_record(tmp_path):
    folder = write_study(tmp_path, [])
    assert "gives no snapshot" in run_steps(folder).warnings
    for n, snapshot in enumerate(HISTORY):
        write_lines(folder, [snapshot])
        found = run_steps(folder, day(n, 1))
    assert list(found.outcomes.result) == ["correct", "wrong"]
    assert total(found.calibration, "pooled")[["backfilled", "n"]].tolist() == [False, 2]

    write_lines(folder, [line(3) | {"fields": {"price": 100}}])
    outage = run_steps(folder, day(3, 1))
    assert outage.receipts.iloc[-1][["side", "degraded"]].tolist() == ["NO_TRADE", True]
    assert "rsi14 has no value in any snapshot" in outage.warnings


@pytest.mark.parametrize(("hours_later", "forward"), [(12, [day(6)]), (13, [])])
def test_a_first_run_records_only_a_prompt_receipt_with_no_later_price(
    tmp_path, hours_later, forward
):
    week = [line(n, 100 + n) for n in range(7)]
    folder = write_study(tmp_path, week, strategy=DIP.replace("= 24", "= 168"))
    found = run_steps(folder, day(6, hours_later))
    assert list(found.receipts.query("not backfilled").created_at) == forward
    assert len(recorded(folder, "receipts")) == len(forward)
    assert ("run within 12 hours" in found.warnings) == (not forward)


def test_records_and_versions_are_never_mixed(tmp_path):
    folder = write_study(tmp_path, HISTORY)
    old = run_steps(folder, day(2, 1)).receipts.version[0]
    write_lines(folder, [*HISTORY, line(3, 110)])
    both = run_steps(folder, day(3, 1))
    apart = both.record_calibration.query("scope == 'pooled' and band.isna()")
    assert apart[["backfilled", "n", "hit_rate"]].values.tolist() == [[False, 1, 1], [True, 2, 0.5]]
    assert total(both.calibration, "pooled")[["backfilled", "n"]].tolist() == [True, 2]

    edit(folder / "strategies/dip.toml", "= 60", "= 70")
    write_lines(folder, [*HISTORY, line(3, 110), line(4, 110)])
    edited = run_steps(folder)
    records = edited.strategy_records.set_index("current")
    assert records.loc[False, ["version", "backfilled", "n_graded"]].tolist() == [old, False, 2]
    new = total(edited.calibration, "pooled")
    assert (new.version != old, new.n, new.mean_confidence) == (True, 4, pytest.approx(0.675))
    (finding,) = strategy_findings(edited.results)
    assert "1 other version" in finding.detail


def test_the_due_time_is_capped_and_odd_settings_are_warned_of(tmp_path):
    settings = 'max_horizon_hours = 48\nlabels = { mod = "Mood" }'
    found = run_steps(
        write_study(tmp_path, HISTORY, settings, DIP.replace("= 24", "= 500")), day(1)
    )
    assert found.outcomes[["exit_at", "move"]].values.tolist() == [[day(2), 2]]
    assert 'names "mod", which is no field. Did you mean "mood"?' in found.warnings
    assert "line 3: 2026-03-04T12:00:00Z is in the future" in found.warnings


def test_a_listed_split_is_no_move_in_a_study_with_no_bars(tmp_path):
    folder = write_study(tmp_path, [line(0, 100, 80), line(1, 50.5)], '[actions]\npath = "a.csv"')
    (folder / "a.csv").write_text("symbol,ex_date,type,value\nBTC,2026-03-03,split,2\n")
    assert run_steps(folder).outcomes[["result", "move"]].values.tolist() == [["wrong", 1]]


def test_a_receipt_is_explained_by_its_id_or_a_unique_start(tmp_path):
    found = run_steps(write_study(tmp_path, HISTORY, 'labels = { mood = "Market Mood" }'))
    ids = found.receipts.receipt_id

    def explain(name):
        return explain_receipt(found.results, name)

    for words in (
        "mood    70, from feed-a",
        "Market Mood is above 60: -10.  [mood > 60]",
        "SHORT with confidence 50.",
        "move = 102 - 103 = -1",
        "SHORT needs a move below -2: wrong.",
    ):
        assert words in explain(ids[1][:8].upper())
    assert "Pending" in explain(ids[2])
    assert [explain(""), explain("nothing"), explain(".*")] == [None] * 3


def calls(chance, days=300, symbols=4, trades=1.0):
    """A call with a high mood is right with `chance[1]`, and any other with `chance[0]`."""
    rng = np.random.default_rng(0)
    for symbol in range(symbols):
        price = 1000
        for n in range(days):
            sure, long = int(rng.random() < 0.5), rng.random() < trades
            yield line(
                n, price, 25 if long else 50, symbol=f"S{symbol}", fields={"mood": 70 * sure}
            )
            price += 3 * int(long and rng.random() < chance[sure])


@pytest.mark.parametrize(
    ("chance", "delta", "answer", "tone"),
    [
        ((0.2, 0.2), -10, "Overconfident.", "bad"),
        ((0.9, 0.9), -10, "Underconfident.", "neutral"),
        ((0.6, 0.1), -50, "Earned.", "neutral"),
        ((0.1, 0.6), -50, "No skill shown.", "neutral"),
    ],
)
def test_the_finding_follows_the_directional_record(tmp_path, chance, delta, answer, tone):
    found = run_steps(write_study(tmp_path, calls(chance), strategy=DIP.replace("-10", str(delta))))
    (finding,) = strategy_findings(found.results)
    # A rule that buys on every snapshot is right exactly as often as chance.
    answer += " Not shown to beat chance."
    assert (finding.subject, finding.answer, finding.tone) == ("dip, backfilled", answer, tone)


def test_an_abstainers_good_pooled_score_stands_beside_its_thin_directional_record(tmp_path):
    found = run_steps(write_study(tmp_path, calls((0, 0), trades=0.01)))
    pooled, directional = (total(found.calibration, scope) for scope in ("pooled", "directional"))
    assert pooled.hit_rate > 0.98 and not pooled.small
    assert 0 < directional.n < 30 and directional.hit_rate == 0 and directional.small
    (finding,) = strategy_findings(found.results)
    assert (finding.answer, finding.tone) == ("Can't tell.", "unknown")
    assert "says little about trading" in finding.detail
    assert [text.split()[0] for text in finding.numbers[:3]] == [
        "pooled",
        "directional",
        "abstention",
    ]
