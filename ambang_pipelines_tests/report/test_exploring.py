"""Choosing a source and a horizon, and going through the calls."""

import re

import pandas as pd
import pytest
from pytest import approx

from ambang_pipelines.report.calls import why_unpriced
from ambang_pipelines_tests.report import odd_studies as odd
from ambang_pipelines_tests.report.reading import PHONE, choose, number, rows

CALLS, RETURN = "table.calls", "Against ZMKT, bps"
# Each chart's ticks, lines and dots, as numbers. The script and the template nest them differently.
DRAWN = """() => [...document.querySelectorAll('.traces')].map(chart => ({
    ticks: [...chart.querySelectorAll('.plot text')].map(text => text.textContent),
    styles: [...chart.querySelectorAll('.plot :is(polyline, circle)')]
        .map(it => it.classList.value),
    places: [
        ...[...chart.querySelectorAll('polyline')]
            .flatMap(line => [...line.points].flatMap(p => [p.x, p.y])),
        ...[...chart.querySelectorAll('.plot circle')].flatMap(dot => {
            const [it, frame] = [dot, chart].map(each => each.getBoundingClientRect());
            return [(it.x - frame.x) / 10, (it.y - frame.y) / 10];
        }),
    ],
}))"""


@pytest.fixture(scope="module")
def markouts(demo, tables):
    return tables("markouts").merge(tables("sources"))


def n_listed(page):
    return number(re.search(r"of ([\d,]+)", page.inner_text("#explorer output"))[1])


def test_answers_charts_and_tables_follow_a_choice_made_by_keyboard(show, demo, tables):
    page = show(demo)
    page.focus("#choices select")
    page.keyboard.type("mule")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowLeft")
    assert page.text_content("#showing") == "mule, held for a day"

    chosen = "source == 'mule' and horizon == '1d'"
    test = tables("edge").query(f"{chosen} and question == 'calls'").iloc[0]
    said = page.locator("#edge-calls .finding:visible").inner_text()
    figures = [100 * number(text) for text in re.findall(r"[+−]?[\d.]+%", said)]
    expected = [abs(test.estimate_bps), 10, test.low_bps - 10, test.high_bps - 10]
    assert said.startswith("mule") and figures == approx(expected, abs=0.5)
    (shown,) = rows(page, "#edge-calls table >> nth=0")
    assert (shown["Source"], shown["Horizon"]) == ("mule", "1d")
    assert number(shown["Calls"]) == test.n_calls
    assert number(shown["Before costs"]) == approx(test.estimate_bps, abs=0.5)
    assert page.locator(".chosen:visible").all_inner_texts() == ["1d", "mule"]
    assert {row["Source"] for row in rows(page, CALLS)} == {"mule"}

    # The curve's end, read off the axis as an eye would.
    chart = page.locator("#edge-calls .traces").first
    low, *_, high = chart.locator("text.end").all()
    (a, at_a), (b, at_b) = (
        (number(tick.text_content()), number(tick.get_attribute("y"))) for tick in (low, high)
    )
    end = number(chart.locator("polyline[class=line]").get_attribute("points").split(",")[-1])
    account = tables("portfolio").query(f"{chosen} and rule == 'flat'").iloc[0]
    assert a + (b - a) * (end - at_a) / (at_b - at_a) == approx(
        100 * account.total_return, abs=0.05
    )


def test_the_trades_endings_follow_the_source(show, demo, tables):
    page, trades = show(demo), tables("trades").merge(tables("sources"))
    for source, calls in {"mule": trades.query("source == 'mule'"), "": trades}.items():
        choose(page, source)
        stopped = calls.query("exit_reason == 'stop'")
        first, *_ = rows(page, "#trades table:visible")
        assert (first["Ending"], number(first["Calls"])) == ("Stopped out", len(stopped))
        assert number(first["Simple average, bps"]) == approx(stopped.signed_bps.mean(), abs=0.5)


def test_the_script_draws_a_chart_as_the_page_first_has_it(show, demo):
    page = show(demo)
    first = page.evaluate(DRAWN)
    choose(page, "mule")
    assert page.evaluate(DRAWN) != first
    choose(page, "")
    assert len(first) == 5
    for again, before in zip(page.evaluate(DRAWN), first, strict=True):
        assert again == before | {"places": approx(before["places"], abs=0.03)}


def test_calls_are_searched_filtered_sorted_and_paged_by_keyboard(show, demo, markouts):
    page, calls = show(demo), markouts.query("horizon == 'own'")
    assert n_listed(page) == len(calls)
    page.focus("#explorer [name=search]")
    for typed in ("zalfa", "short", "won", "0.7"):
        page.keyboard.type(typed)
        page.keyboard.press("Tab")
    wanted = calls.query(
        "symbol == 'ZALFA' and direction == 'BEARISH' and adjusted_bps > 0 and confidence >= 0.7"
    )
    assert n_listed(page) == len(wanted) > 12

    page.get_by_role("button", name=RETURN).press("Enter")
    listed = rows(page, CALLS)
    page.press("#later", "Enter")
    listed += rows(page, CALLS)
    best = wanted.nlargest(len(listed), "adjusted_bps")
    assert [number(row[RETURN]) for row in listed] == approx(list(best.adjusted_bps), abs=0.051)
    page.get_by_role("button", name=RETURN).press("Space")
    assert number(rows(page, CALLS)[0][RETURN]) == approx(wanted.adjusted_bps.min(), abs=0.051)
    page.fill("#explorer [name=search]", "no such words")
    assert page.inner_text("#explorer output") == "No call in this page fits."


def test_a_symbol_has_its_calls_on_its_price_and_a_call_its_entry_and_exit(
    show, demo, markouts, tables
):
    page = show(demo, PHONE)
    page.fill("#explorer [name=search]", "ZALFA")
    page.select_option("#explorer [name=outcome]", "won")
    page.locator(f"{CALLS} td.symbol button").first.press("Enter")
    its = markouts.query("horizon == 'own' and symbol == 'ZALFA' and adjusted_bps > 0")
    assert page.evaluate("document.activeElement.textContent") == "ZALFA"
    assert page.locator("#symbol .arrow.won").count() == len(its)
    n_prices = (tables("chart_prices")["symbol"] == "ZALFA").sum()
    assert len(page.get_attribute("#symbol .price", "points").split()) == n_prices

    opener = page.locator(f"{CALLS} td.date button").first
    opener.press("Enter")
    call = its.set_index("signal_id").loc[page.inner_text("#call .command").split()[-1]]
    terms = dict(
        zip(*(page.locator(f".priced {it}").all_inner_texts() for it in ("dt", "dd")), strict=True)
    )
    assert call.posted_at == its.posted_at.max()
    for term, price, time in [("Entry", "t0_price", "t0"), ("Exit", "exit_price", "exit_at")]:
        shown, when = terms[term].split(", ")
        assert (number(shown), when) == (approx(call[price], abs=0.0051), f"{call[time]:%F %R} UTC")
    assert 100 * number(terms["Against ZMKT"].split(",")[0]) == approx(call.adjusted_bps, abs=0.51)
    logged = tables("signals").set_index("signal_id").loc[call.name]
    assert page.inner_text(".logged dd") == logged.reasoning
    page.keyboard.press("Escape")
    assert not page.is_visible("#call")
    assert opener.evaluate("button => button === document.activeElement")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_an_unpriced_call_says_why_with_a_command_that_works(show, ambang, demo, monkeypatch):
    page = show(demo)
    page.fill("#explorer [name=search]", "ZNONE")
    page.locator(f"{CALLS} td.date button").first.press("Enter")
    assert "Its symbol has no bars" in page.inner_text("#call")
    monkeypatch.chdir(demo)
    explained = ambang(*page.inner_text("#call .command").split()[1:])
    assert explained.exit_code == 0 and "there are no bars for ZNONE" in explained.stdout


def test_a_users_text_stays_text_in_the_data_and_on_the_screen(show, coins):
    page = show(coins, unfolded=True)
    choose(page, odd.SCRIPT)
    assert odd.SCRIPT in page.inner_text("#edge-calls")
    page.fill("#explorer [name=search]", "MOMENTUM 𝛽")
    page.locator(f"{CALLS} td.date button").first.press("Enter")
    assert page.locator(".logged dt").all_text_contents() == [odd.MARKUP]
    assert page.text_content(".logged dd") == odd.REASONING
    assert page.locator("script:not([type]), img, b").count() == 1
    assert page.title().endswith("Ambang report")
    assert coins.read_text().count("<!--notice-->") == 1


@pytest.mark.parametrize(
    ("symbol", "status", "is_last", "cause"),
    [
        ("BTC", "missing_exit_bar", False, "No exit bar"),
        ("BTC", "missing_t0_bar", True, "Made after its symbol's bars end"),
        ("ETH", "missing_t0_bar", True, "Its symbol has no bars"),
    ],
)
def test_a_coin_that_is_priced_by_its_pair_is_not_said_to_have_no_bars(
    symbol, status, is_last, cause
):
    row = pd.DataFrame({"symbol": [symbol], "status": status, "unrecoverable": is_last})
    assert why_unpriced(row, {"BTC/USD"}).tolist() == [cause]


def test_the_policy_lets_no_other_script_run_and_the_first_screen_needs_none(browser, coins):
    page = browser.new_page(java_script_enabled=False, offline=True)
    page.goto(coins.as_uri())
    assert all(map(page.is_visible, (".answers", ".next", ".sources", ".plot >> nth=0")))
    assert not page.is_visible("#choices") and "ambang query" in page.inner_text("#calls")
    policy = page.get_attribute("meta[http-equiv]", "content")
    assert re.match(r"default-src 'none'; script-src 'sha256-[\w+/]{43}='; ", policy)
    page.close()


def test_a_large_study_has_a_stated_sample_and_a_query_for_the_rest(
    show, ambang, demo, markouts, tmp_path, results
):
    report = odd.save(odd.with_more_calls(results, 8), tmp_path)
    page, n_calls = show(report), markouts["signal_id"].nunique()
    held, of = re.search(r"sample: ([\d,]+) of the ([\d,]+) c", page.inner_text(".sample")).groups()
    assert number(of) == 8 * n_calls > number(held) == n_listed(page)
    assert report.stat().st_size < 3_500_000
    sql = page.inner_text(".sample code").split('"')[1]
    counted = ambang("query", demo, f"SELECT count(*) FROM ({sql})").stdout
    assert str(n_calls) in counted.replace(",", "").split()


def test_the_desks_page_is_small_and_has_every_call_on_a_symbol(show, desk):
    page = show(desk)
    assert (desk / "build/report.html").stat().st_size < 3_000_000
    assert n_listed(page) == 5533
    page.get_by_role("button", name="NVDA 227").press("Enter")
    assert n_listed(page) == 227 and page.is_visible("#symbol .price")
