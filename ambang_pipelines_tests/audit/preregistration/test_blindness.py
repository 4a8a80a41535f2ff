import shutil
import tarfile

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines import read_table
from ambang_pipelines.errors import CheckFailed
from ambang_pipelines_tests.audit.preregistration.claims import (
    LUCKY,
    REAL,
    SPLIT,
    claim,
    lock,
    planted_data,
)
from ambang_pipelines_tests.planted import DAYS, Planted, findings_in, row_of
from ambang_pipelines_tests.studies import ROOT, edit, materialize

CLOSES, SIGNALS = planted_data()
SWAPPED = SIGNALS.assign(confidence=SIGNALS["confidence"].replace({0.7: 0.9, 0.9: 0.7}))


def publish(ambang, folder):
    done = ambang("run", folder, "--draft")
    assert done.exit_code == 0, done.output


def verdicts(made):
    return made["hypotheses"][["verdict", "post_hoc"]].to_numpy().tolist()


def test_a_failed_holdout_is_not_rescued_by_other_words_or_files_and_each_is_a_try(
    tmp_path, ambang
):
    words = SIGNALS.assign(confidence=SIGNALS["confidence"].map({0.7: "low", 0.9: "high"}))
    study = Planted(tmp_path).write(CLOSES, words.dropna(), other=SWAPPED)
    honest = "confidences = { low = 0.7, high = 0.9 }"
    lock(ambang, study.set(more=LUCKY, signals=honest))
    assert verdicts(study.run("hypotheses")) == [["not_confirmed", False]]

    study.set(more=LUCKY, signals="confidences = { low = 0.9, high = 0.7 }")
    assert "settings: confidences" in row_of(study.run("hypotheses").hypotheses[:1]).note

    edit(study.set(more=LUCKY, signals=honest).folder / "ambang.toml", "signals.csv", "other.csv")
    assert verdicts(study.run("hypotheses"))[0] == ["post_hoc", True]

    study.write(CLOSES, SWAPPED).set(more=LUCKY, signals=honest)
    made = study.run("hypotheses", "cuts")
    assert "have been changed" in row_of(made.hypotheses, verdict="post_hoc").note
    assert made.cuts["exploratory"].all()
    assert made.settings_tried["changed"].tolist()[1:] == ["confidences", "path", "the data"]
    assert findings_in(made, "Tried")[0].answer == "This is the fourth setup tried."

    made = study.write(CLOSES, words.dropna()).run("hypotheses")
    assert verdicts(made) == [["not_confirmed", False]]
    assert made.settings_tried["in_use"].tolist() == [True, False, False, False]


def test_new_data_a_rescaling_and_a_cent_pass_and_other_prices_do_not(tmp_path, ambang):
    study = Planted(tmp_path).write(CLOSES[:380].round(2), SIGNALS[: 4 * 379])
    lock(ambang, study.set(more=LUCKY + REAL))
    study.run("hypotheses")

    revised = (CLOSES * [0.99, 1, 0.5, 1, 0.97]).round(2)
    revised.iloc[350, 2] += 0.01
    made = study.write(revised, SIGNALS.assign(note="a new column")).run("hypotheses")
    assert verdicts(made) == [["not_confirmed", False], ["confirmed", False]]
    assert len(made.settings_tried) == 1

    rising = revised.assign(ZB=revised["ZB"] * 1.01 ** np.maximum(np.arange(402) - SPLIT, 0))
    made = study.write(rising, SIGNALS).run("hypotheses")
    assert verdicts(made) == [["post_hoc", True], ["confirmed", False]]


def test_an_edited_strategy_is_post_hoc_and_its_grades_count_as_shown(tmp_path, ambang):
    study = Planted(tmp_path).write(CLOSES[:60], SIGNALS[:1])
    rules = 'name = "all"\nbase_confidence = 60\nhorizon_hours = 24\nlong = ["price > 0"]\n'
    (tmp_path / "all.toml").write_text(rules)

    def settings(audit, hypotheses):
        study.set(audit, hypotheses + '[strategies]\npath = "all.toml"')
        edit(
            tmp_path / "ambang.toml",
            'path = "signals.csv"\nconfidence_scale = 1',
            'strategy = "all"',
        )

    settings(f"end = {DAYS[20].date()}", claim("first"))
    lock(ambang, study)
    # The evaluator leaves no build/, so only the records can remember what was shown.
    assert not row_of(study.run("hypotheses").hypotheses).post_hoc

    edit(tmp_path / "all.toml", "price > 0", "price > 100")
    settings("", claim("first", "min_rows = 5"))
    assert f"Outcomes up to {DAYS[59].date()} had been shown" in lock(ambang, study)
    first = row_of(study.run("hypotheses").hypotheses, state="edited")
    assert "other settings: the strategy's rules" in first.note


@pytest.mark.whole_run
def test_a_lock_is_missed_even_if_the_run_that_judged_it_never_published(tmp_path, ambang):
    study = Planted(tmp_path).write(CLOSES[:60], SIGNALS[:200])
    lock(ambang, study.set(more=LUCKY))
    materialize(tmp_path, "hypotheses")
    shutil.rmtree(tmp_path / "records")
    with pytest.raises(CheckFailed, match=r'has lost .* the lock of "lucky"') as stop:
        study.set(more=REAL).run("hypotheses")
    assert "delete" not in stop.value.mend


@pytest.mark.whole_run
def test_build_remembers_what_deleted_or_older_records_do_not(tmp_path, ambang):
    (folder := tmp_path / "study").mkdir()
    study, records = Planted(folder).write(CLOSES, SIGNALS), folder / "records"
    lock(ambang, study.set(more=LUCKY))
    shutil.copytree(records, tmp_path / "committed")
    publish(ambang, folder)

    shutil.rmtree(records)
    for command in (["preregister"], ["run", "--draft"]):
        done = ambang(*command, folder)
        assert (done.exit_code, "records/ has lost" in done.stderr) == (1, True)
        # A run misses the record of the calls first.
        assert '"lucky"' in done.stderr or command[0] == "run"

    shutil.copytree(tmp_path / "committed", records, dirs_exist_ok=True)
    study.write(CLOSES, SWAPPED[: 4 * 390])
    assert verdicts(study.run("hypotheses")) == [["post_hoc", True]]
    assert f"up to {DAYS[400].date()} had been shown" in lock(ambang, study.set(more=REAL))


@pytest.mark.whole_run
@pytest.mark.filterwarnings("ignore:These tables")
def test_a_lock_of_format_1_is_bound_to_the_data_of_its_last_run(tmp_path, ambang):
    with tarfile.open(ROOT / "ambang_pipelines_tests/releases/format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    folder = tmp_path / "study"
    assert not read_table(folder, "hypotheses")["post_hoc"].any()
    signals = pd.read_csv(folder / "signals.csv")
    signals.drop(100).to_csv(folder / "signals.csv", index=False)
    row = row_of(Planted(folder).run("hypotheses").hypotheses, state="locked", post_hoc=True)
    assert "changed, added or removed" in row.note
