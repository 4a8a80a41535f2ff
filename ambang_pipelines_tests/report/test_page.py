"""The report as a browser shows and prints it."""

import re
from dataclasses import replace

import pytest

from ambang_pipelines.store.published import open_published
from ambang_pipelines_tests.report import odd_studies as odd
from ambang_pipelines_tests.report.reading import DESKTOP, PHONE, choose, number, rows


def answers(page):
    statements = page.locator(".statement").all()
    return {it.locator("h2").text_content(): it.locator("p").inner_text() for it in statements}


def is_on_the_first_screen(page, selector):
    box = page.locator(selector).first.bounding_box()
    return box["y"] + box["height"] <= page.viewport_size["height"]


def links_to_nowhere(page):
    return page.eval_on_selector_all(
        "a",
        "links => links.map(a => a.hash).filter(to => document.querySelectorAll(to).length != 1)",
    )


def headings_with_no_answer(page):
    return page.eval_on_selector_all(
        ".section",
        """sections => sections.filter(it => !it.querySelector(
            '.finding:not([hidden] *), #explorer, dl, .bullets')).map(it => it.id)""",
    )


def n_printed(page):
    page.emulate_media(media="print")
    return len(re.findall(rb"/Type /Page\b", page.pdf(format="Letter")))


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_the_first_screen_says_what_was_found_how_large_it_is_and_what_to_do(show, demo, viewport):
    page = show(demo, viewport)
    said = answers(page)
    assert "For scout, surer calls did better" in said["Confidence"]
    assert "For mule, the calls lost" in said["Paid?"]
    assert said["Follow?"].startswith("Yes: sage.")
    for label in ("Paid?", "Confidence", "Follow?"):
        assert re.search(r"[\d.]+%.* \(?(at most [+−]|[+−][\d.]+% to [+−])", said[label])
    assert page.inner_text(".next strong").startswith("Stop trading broken")
    assert re.search(r"Follow the calls .* from sage", page.inner_text(".next"))
    in_view = (".next", ".answers" if viewport is DESKTOP else ".statement")
    assert all(is_on_the_first_screen(page, each) for each in in_view)
    assert "synthetic" in page.inner_text("header")
    ran_at = open_published(demo).manifest.written_at
    assert f"{ran_at:%Y-%m-%d %H:%M} UTC" in page.inner_text("header")


def test_the_first_screens_figures_are_the_tables(show, demo, tables):
    page = show(demo)
    sources = {row["Source"]: row for row in rows(page, ".sources table")}
    right = tables("source_calibration").set_index(["source", "horizon"])
    actions = tables("advice").set_index("source")["action"]
    tests = tables("following").query("rule == 'flat' and horizon == 'own'")
    for row in tests.dropna(subset="source").itertuples():
        its, level = sources[row.source], right.loc[row.source, "own"]
        assert number(its["Calls"]) == row.n_calls and its["Advice"].startswith(actions[row.source])
        shown = [its["Claimed"], its["Right"], its["After costs, bps"], *its["Range"].split(" to ")]
        stored = [100 * level.mean_confidence, 100 * level.hit_rate, row.net_bps]
        assert [*map(number, shown)] == pytest.approx([*stored, row.low_bps, row.high_bps], abs=0.5)
    assert actions[["sage", "parrot", "mule"]].tolist() == ["follow", "unproven", "avoid"]
    monitors = {row["Monitor"]: row for row in rows(page, ".monitors table")}
    for row in tables("current_readings").itertuples():
        its = monitors[row.strategy]
        assert (number(its["Returns"]), its["Go-live"] == "open") == (row.n_live, row.gate_passed)
        assert number(its["Sharpe"]) == pytest.approx(row.live_sharpe, abs=0.005)
    nexts = [monitors[name]["Next"] for name in ("broken", "steady")]
    assert nexts == ["stop trading it", "may go live"]


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_the_desks_first_screen_has_its_remedy_and_compares_the_models(show, desk, viewport):
    page = show(desk, viewport)
    assert "ambang fetch" in page.inner_text(".next strong")
    assert "(29%)" in answers(page)["Coverage"] and is_on_the_first_screen(page, ".caution")
    assert "No source is shown to beat another" in answers(page)["Follow?"]


def test_few_sections_are_in_view_and_a_link_unfolds_the_grounds(show, demo):
    page = show(demo)
    in_view = page.eval_on_selector_all(".section:not(details *)", "all => all.map(it => it.id)")
    assert in_view == [
        "edge-calls", "trades", "edge-confidence", "why", "edge-advice", "calls", "limits",
    ]  # fmt: skip
    assert not any(map(page.is_visible, ("#ranking", "#sensitivities", "#verification")))
    page.click(".verified a")
    assert page.is_visible("#verification")
    assert links_to_nowhere(page) == headings_with_no_answer(page) == []


def test_the_grounds_have_the_tables_figures_and_no_code_word(show, demo, tables):
    page = show(demo, unfolded=True)
    ranking = page.inner_text("#ranking").replace("−", "-")
    for row in (
        tables("statistics").query("estimand == 'spearman' and horizon != 'own'").itertuples()
    ):
        assert f"clusters {row.cluster_low:+.3f}…{row.cluster_high:+.3f}" in ranking
    assert not re.findall("INSUFFICIENT_DATA|UNDERPOWERED|too narrow", page.inner_text("main"))


def test_each_quantity_has_one_name_and_one_value(show, demo, tables):
    page = show(demo, unfolded=True)
    assert not re.findall("(?i)net bps|plain mean|mean bps", page.text_content("main"))
    edge, following = (
        tables(name).query("source.isna() and horizon == 'own'") for name in ("edge", "following")
    )
    test, net = edge.query("question == 'calls'").iloc[0], following.query("rule == 'flat'").iloc[0]
    ends = f"{net.low_bps / 100:+.2f}% to {net.high_bps / 100:+.2f}%".replace("-", "−")
    for said in (answers(page)["Paid?"], page.inner_text("#edge-calls .finding:visible")):
        assert f"{abs(test.estimate_bps) / 100:.2f}%" in said and ends in said
    drawn = page.inner_text("#edge-calls .chosen:visible ~ .value > span")
    listed = rows(page, ".sources table")[-1]["After costs, bps"]
    assert [100 * number(drawn), number(listed)] == pytest.approx([net.net_bps] * 2, abs=0.5)
    pooled = rows(page, "#edge-calls table >> nth=0")[0]
    assert number(pooled["Before costs"]) == pytest.approx(test.estimate_bps, abs=0.5)
    assert number(pooled["Unweighted"]) == pytest.approx(test.mean_bps, abs=0.5)


def test_coins_with_no_cost_or_benchmark_are_told_of_neither(show, coins):
    page = show(coins, unfolded=True)
    foreign = r"after costs|and beta|its beta|regular|\b0 (splits|dividends)|the market added"
    assert not re.findall(f"(?i){foreign}", page.inner_text("main"))
    legend = page.locator("#edge-calls .traces").first.locator(".legend > span")
    assert set(legend.all_inner_texts()) <= {"every call", "above a threshold chosen in advance"}
    assert links_to_nowhere(page) == headings_with_no_answer(page) == []


def test_a_gain_that_the_cost_takes_is_never_marked_as_good_news(show, demo, tmp_path, results):
    marks = "#edge-calls .finding:visible use, #edge-calls .strips:visible use"

    def tones(page):
        choose(page, "sage", "1d")
        return set(page.locator(marks).evaluate_all("all => all.map(it => it.href.baseVal)"))

    assert "#tone-good" in tones(show(demo))
    assert tones(show(odd.save(odd.at_a_cost_of(results, 900), tmp_path))) == {"#tone-bad"}


def test_a_draft_keeps_its_stamp_and_says_how_to_check_it(show, coins, demo, tmp_path, results):
    page = show(coins, PHONE)
    assert page.title().startswith("UNVERIFIED") and is_on_the_first_screen(page, ".stamp")
    assert re.match("UNVERIFIED.*not been checked.*as golden", page.inner_text(".stamp"), re.S)
    assert "UNVERIFIED" in page.inner_text(".verified")
    quick = replace(results, draft=True, is_quick=True)
    stamp = show(odd.save(quick, tmp_path, run_id="1")).inner_text(".stamp")
    assert "ambang golden" in stamp and "Rely on no" not in stamp


def test_a_quick_runs_page_is_the_first_screen_alone(show, demo, tmp_path, results):
    page = show(odd.save(replace(results, is_quick=True), tmp_path))
    assert page.locator("a, script, .section, .chapter").count() == 0
    assert page.is_visible(".next") and "quick run" in page.inner_text("footer")


def test_what_is_underpowered_never_bears_the_mark_of_a_pass(show, demo):
    section = show(demo, unfolded=True).locator("#monitor .folded", has_text="modest")
    marks = section.locator(".gist use, .finding use, .plot use").evaluate_all(
        "marks => marks.map(mark => mark.getAttribute('href'))"
    )
    assert set(marks) == {"#tone-unknown"}
    assert "This is no pass" in section.inner_text()


def test_it_prints_a_brief_within_the_paper_whatever_is_unfolded(show, demo):
    page = show(demo, {"width": 700, "height": 1000}, unfolded=True)
    assert 3 <= n_printed(page) <= 6
    assert page.evaluate("document.documentElement.scrollWidth") <= 700
    assert all(map(page.is_visible, (".next", "#edge-calls .plot >> nth=0", "#limits")))


@pytest.mark.whole_run
def test_two_hundred_long_names_stay_distinct_and_can_each_be_chosen(show, demo, tmp_path, results):
    page = show(odd.save(odd.with_more_sources(results, 200), tmp_path), PHONE)
    names = page.locator("#choices option").all_text_contents()[1:]
    assert len(set(names)) == 200
    labels = page.locator("#edge-advice .name:visible").all_inner_texts()
    assert len(set(labels)) == len(labels) == 10
    assert set(labels) <= set(names) and max(map(len, labels)) <= 28
    choose(page, labels[-1])
    assert page.inner_text("#edge-advice .chosen:visible") == labels[-1]
    choose(page, odd.LONG_NAME.format(199))
    assert odd.LONG_NAME.format(199) in page.inner_text("#edge-calls .finding:visible")
    assert page.is_visible("#edge-calls .plot >> nth=0")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert n_printed(page) <= 6


@pytest.mark.whole_run
def test_a_crowded_study_keeps_its_users_text_and_its_six_pages(show, small):
    odd.crowded(small)
    page = show(odd.report_of(small), PHONE, unfolded=True)
    assert page.locator("script:not([type])").count() == 1
    assert odd.SCRIPT in page.inner_text("#cuts")
    assert odd.MARKUP in page.inner_text("#cuts")
    assert page.title().startswith("UNVERIFIED")
    assert n_printed(page) <= 6


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (odd.unpriced, "Add the missing bars"),
        pytest.param(odd.no_equities, "has a return yet", marks=pytest.mark.whole_run),
        pytest.param(odd.one_confidence, "Can't tell", marks=pytest.mark.whole_run),
        (odd.curve_only, "Bring the marks of modest up to date"),
        (odd.rules_only, "only a rule's forward receipts"),
    ],
)
def test_a_study_with_little_to_show_says_why_and_leaves_out_the_rest(show, small, change, words):
    change(small)
    page = show(odd.report_of(small), unfolded=True)
    assert words in page.inner_text(".next") + page.locator(".answers").first.inner_text()
    assert links_to_nowhere(page) == headings_with_no_answer(page) == []
