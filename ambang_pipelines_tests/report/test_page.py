"""The report as a browser shows it."""

import re
import shutil

import pytest

from ambang_pipelines import read_table
from ambang_pipelines.store.published import open_published
from ambang_pipelines_tests.report import odd_studies as odd

PHONE, DESKTOP = {"width": 390, "height": 844}, {"width": 1280, "height": 800}


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser):
    """Opens a study's report, offline. It must ask for nothing else, and fit the screen's width."""
    context = browser.new_context(offline=True)

    def show(study, viewport=DESKTOP):
        page, asked, address = context.new_page(), [], (study / "build/report.html").as_uri()
        page.set_viewport_size(viewport)
        page.on("request", lambda request: asked.append(request.url))
        page.goto(address)
        assert asked == [address]
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
        assert not {"nan", "NaN", "NaT", "<NA>", "inf"} & set(page.inner_text("main").split())
        return page

    yield show
    context.close()


def answers(page):
    rows = page.locator(".statement").all()
    return {row.locator("h2").text_content(): row.locator("p").inner_text() for row in rows}


def cells(page, table):
    rows = page.locator(f"{table} tbody tr").all()
    texts = ([cell.strip() for cell in row.locator("td").all_text_contents()] for row in rows)
    return {name: rest for name, *rest in texts}


def is_on_the_first_screen(page, selector):
    box = page.locator(selector).first.bounding_box()
    return box["y"] + box["height"] <= page.viewport_size["height"]


def number(text):
    return float(text.replace("−", "-").replace(",", "").rstrip("%"))


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_the_first_screen_says_what_was_found_how_large_it_is_and_what_to_do(show, demo, viewport):
    page = show(demo, viewport)
    said = answers(page)
    assert "For scout, surer calls did better" in said["Confidence"]
    assert "For mule, the calls lost" in said["Calls"]
    assert said["Follow?"].startswith("Yes: sage.")
    for label in ("Confidence", "Calls", "Gate", "Follow?"):
        assert re.search(r"[+−][\d.]+ bps .*(at most [+−]|\([+−][\d.]+ to [+−])", said[label])
    assert re.match(r"Follow the calls .* from sage", page.inner_text(".next strong"))
    assert is_on_the_first_screen(page, ".next")
    assert is_on_the_first_screen(page, ".statement" if viewport is PHONE else ".answers")
    assert is_on_the_first_screen(page, ".sources table") or viewport is PHONE
    assert "synthetic" in page.inner_text("header")
    ran_at = open_published(demo).manifest.written_at
    assert f"{ran_at:%Y-%m-%d %H:%M} UTC" in page.inner_text("header")


def test_the_first_screens_figures_are_the_tables(show, demo):
    page = show(demo)
    sources, monitors = cells(page, ".sources"), cells(page, ".monitors")
    right = read_table(demo, "source_calibration").set_index(["source", "horizon"])
    for row in read_table(demo, "advice").dropna(subset="source").itertuples():
        calls, horizon, claimed, was_right, net, interval, advice = sources[row.source]
        level = right.loc[row.source, horizon]
        assert (number(calls), horizon, advice.split()[0]) == (row.n_calls, row.horizon, row.action)
        shown = [*map(number, [claimed, was_right, net, *interval.split(" to ")])]
        stored = [100 * level.mean_confidence, 100 * level.hit_rate]
        assert shown == pytest.approx([*stored, row.net_bps, row.low_bps, row.high_bps], abs=0.5)
    assert {name: row[-1].split()[0] for name, row in sources.items() if name != "all"} == {
        "sage": "follow", "scout": "unproven", "parrot": "unproven", "mule": "avoid",
    }  # fmt: skip
    for row in read_table(demo, "current_readings").itertuples():
        returns, sharpe, _, _, gate, _ = monitors[row.strategy]
        assert (number(returns), gate == "open") == (row.n_live, row.gate_passed)
        assert number(sharpe) == pytest.approx(row.live_sharpe, abs=0.005)
    assert [monitors[name][-1] for name in ("broken", "steady")] == [
        "stop trading it",
        "may go live",
    ]


def test_single_calls_are_shown_with_a_command_that_works(show, ambang, demo, monkeypatch):
    page = show(demo)
    best, worst, unpriced = page.locator("#calls table").all()
    horizon = re.search(r"benchmark at (\w+)\.", page.inner_text("#calls .lead"))[1]
    returns = read_table(demo, "markouts").set_index("horizon").loc[horizon, "adjusted_bps"]
    for table, extreme in ((best, returns.max()), (worst, returns.min())):
        assert number(table.locator("td").nth(2).inner_text()) == pytest.approx(extreme, abs=0.5)
    assert "ZNONE has no bars" in unpriced.inner_text()
    monkeypatch.chdir(demo)
    explained = ambang(*unpriced.locator(".code").nth(1).inner_text().split()[1:])
    assert explained.exit_code == 0 and "there are no bars for ZNONE" in explained.stdout


def test_the_further_checks_are_folded_and_no_code_word_is_shown(browser, show, demo):
    page = browser.new_page()
    page.goto((demo / "build/report.html").as_uri())
    assert not any(page.is_visible(each) for each in ("#ranking", "#sensitivities"))
    page.click("nav a[href='#ranking']")
    assert page.is_visible("#ranking")
    assert not re.findall(
        "INSUFFICIENT_DATA|UNDERPOWERED|too narrow", show(demo).inner_text("main")
    )


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_the_desks_first_screen_has_its_remedy_and_compares_the_models(show, desk, viewport):
    page = show(desk, viewport)
    assert "ambang fetch" in page.inner_text(".next strong")
    assert "(29%)" in answers(page)["Coverage"] and is_on_the_first_screen(page, ".caution")
    assert "No source is shown to beat another" in answers(page)["Follow?"]


def test_every_link_leads_to_a_section_and_the_figures_are_the_tables(show, demo):
    page = show(demo)
    targets = page.eval_on_selector_all("a", "links => links.map(a => a.getAttribute('href'))")
    assert [target for target in set(targets) if page.locator(target).count() != 1] == []
    ranked = read_table(demo, "statistics").query("estimand == 'spearman' and horizon != 'own'")
    for row in ranked.itertuples():
        assert f"clusters {row.cluster_low:+.3f}…{row.cluster_high:+.3f}" in page.inner_text(
            "#ranking"
        )


def test_what_is_underpowered_never_bears_the_mark_of_a_pass(show, demo):
    section = show(demo).locator("#monitor .section", has_text="modest")
    marks = section.locator(".finding use, .plot use").evaluate_all(
        "marks => marks.map(mark => mark.getAttribute('href'))"
    )
    assert set(marks) == {"#tone-unknown"}
    assert "This is no pass" in section.inner_text()


def test_it_prints_within_the_paper(show, demo):
    page = show(demo, {"width": 720, "height": 1000})
    page.emulate_media(media="print")
    widths = "[...document.querySelectorAll('table')].map(t => t.getBoundingClientRect().right)"
    assert max(page.evaluate(widths)) <= 720


@pytest.mark.whole_run
def test_a_users_text_stays_text_and_a_draft_says_so(show, small):
    odd.crowded(small)
    odd.run_steps(small)
    page = show(small, PHONE)
    assert page.locator("script").count() == 0
    assert odd.SCRIPT in page.inner_text("#cuts")
    assert odd.MARKUP in page.inner_text("#cuts")
    assert page.title().startswith("UNVERIFIED")
    assert "UNVERIFIED" in page.inner_text(".verified")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (odd.unpriced, "Get the missing bars"),
        pytest.param(odd.no_equities, "has a return yet", marks=pytest.mark.whole_run),
        pytest.param(odd.one_confidence, "Can't tell", marks=pytest.mark.whole_run),
        (odd.curve_only, "Bring the marks of modest up to date"),
        (odd.rules_only, "only a rule's forward receipts"),
    ],
)
def test_a_section_with_no_data_says_why(show, small, change, words):
    change(small)
    odd.run_steps(small)
    page = show(small)
    assert words in page.inner_text(".next") + page.locator(".answers").first.inner_text()
    for section in page.locator(".absent").all():
        assert section.locator(".lead").inner_text().endswith(".")
