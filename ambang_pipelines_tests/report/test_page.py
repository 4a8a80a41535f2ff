"""The report as a browser shows it."""

import shutil

import pytest

from ambang_pipelines import read_table
from ambang_pipelines_tests.report import odd_studies as odd

PHONE, DESKTOP = {"width": 390, "height": 844}, {"width": 1280, "height": 800}
QUESTIONS = [
    "Does confidence help?",
    "Did the calls pay?",
    "Did the gate earn anything?",
    "Is any worth following?",
    "Is the strategy holding up?",
    "Was the run verified?",
]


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
    cards = page.locator(".question").all()
    return {card.locator("h2").inner_text(): card.inner_text() for card in cards}


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_the_first_screen_gives_each_answer_and_what_to_do(show, demo, viewport):
    page = show(demo, viewport)
    said = answers(page)
    assert list(said)[:6] == QUESTIONS
    expected = (
        "scout: Surer calls did better",
        "at most +",
        "gated calls paid",
        "2 are unproven",
        "broken: RETIRE",
        "48 golden cases pass",
    )
    assert all(words in said[asked] for asked, words in zip(QUESTIONS, expected, strict=True))
    assert said["Next"].index("Risk no money") < said["Next"].index("Size the calls from scout by")
    last = page.locator(".question").nth(3 if viewport is DESKTOP else 2).bounding_box()
    assert last["y"] + last["height"] <= viewport["height"]
    assert "synthetic" in page.inner_text("header")


def test_every_link_leads_to_a_section_and_the_figures_are_the_tables(show, demo):
    page = show(demo)
    targets = page.eval_on_selector_all("a", "links => links.map(a => a.getAttribute('href'))")
    assert [target for target in set(targets) if page.locator(target).count() != 1] == []
    for row in read_table(demo, "statistics").query("estimand == 'spearman'").itertuples():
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
    assert "UNVERIFIED" in answers(page)[QUESTIONS[-1]]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (odd.unpriced, "Can't tell"),
        pytest.param(odd.no_equities, "has a return yet", marks=pytest.mark.whole_run),
        pytest.param(odd.one_confidence, "Can't tell", marks=pytest.mark.whole_run),
        (odd.curve_only, "There are no signals"),
        (odd.rules_only, "There are no signals"),
    ],
)
def test_a_section_with_no_data_says_why(show, small, change, words):
    change(small)
    odd.run_steps(small)
    page = show(small)
    assert words in answers(page)[QUESTIONS[0]]
    for section in page.locator(".absent").all():
        assert section.locator(".lead").inner_text().endswith(".")
