"""Which column holds a field, and what its number means, judged by its values and its name."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import pandas as pd

from ambang_pipelines.reading import Ambiguity, Cells, Column, name_key, says
from ambang_pipelines.reading.column import FLAG_WORDS
from ambang_pipelines.reading.numbers import plain_numbers
from ambang_pipelines.signals.ratings import is_graded, ratings
from ambang_pipelines.signals.sides import DIRECTIONS
from ambang_pipelines.signals.values import directions, is_chance_of_a_move, likely_scale
from ambang_pipelines.signals.vocabulary import word_key
from ambang_pipelines.wording import count

# The column of each field that is known so far.
Found = Mapping[str, Column]

# What a number means if no setting can take it.
UNUSABLE = "unusable"
_LEAST_ROWS = 20
# Each is matched against whole words of a name.
_OUTCOME = (
    "actual|reali[sz]ed|true|truth|outcome|result|correct|pnl|profit|exit|validated|error|"
    "was|observed"
)
_LATER = "next|future|fwd|forward|after|later|hit|win|won"
_RETURN = "ret|rets|return|returns|change|chg|move|gain|upside"
FORECAST = r"pred\w*|forecast\w*|expected|exp|est|estimated?|projected|implied|yhat"
_PRICE = "price|px|close|last|mid|quote"
CONFIDENCE = "conf|confidence|conviction|certainty"
# The higher such a number, the less sure a call.
_DOUBT = "uncertainty|entropy|perplexity|pval|pvalue|p val|p value"
CHANCE = "p|prob|proba|probability|chance|likelihood"
_SCORE = "score|signal|sent|sentiment|alpha|factor|rating|strength|compound|polarity"
_RISE = "up|rise|bull|bullish|long|buy"
_FALL = "down|fall|bear|bearish|short|sell|neg|negative"
# These match the `name_key` of a classifier's column.
_CHANCE_UP = f"positive|({CHANCE})({_RISE}|pos|positive)|({_RISE}|pos|positive)({CHANCE})"
_CHANCE_DOWN = f"negative|({CHANCE})({_FALL})|({_FALL})({CHANCE})"
_PLACE = "rank|ranking|place|priority|pick"
_COUNT = "n|num|count|qty|quantity|shares|volume|id|index|year|month|tokens|column\\d+"
_FEATURE = "std|stdev|var|vol|volatility|z|rsi|atr|gap|range|risk|stop|cost|fee|min|max"
WEIGHT = "weights?|allocation|alloc"
_OF_A_TRADE = (
    "amount|size|stake|margin|leverage|notional|units|lots|contracts|holdings?|balance|equity|cash|"
    "capital|sl|tp|rr|entry|limit|duration|commission|fees|slippage|idx|volume|swap"
)
_CHANGE = r"(?i)(up|down)(grade[sd]?)?|(main|init|reit|resum)[a-z]*"
_EARLIER = "from|prior|previous|prev|old"
# Matches the `name_key` of a column that says when something became known.
MADE_PUBLIC = re.compile(
    "(date|time)?(filing|filed|disclosure|disclosed|published|publication|released?|accepted|"
    "acceptance|available)(at|on|date|time|datetime|timestamp)?"
)
_NAMES = {
    "posted_at": "time|timestamp|date|datetime|when|posted|created",
    "symbol": "symbol|ticker|pair|coin|company|asset",
    "direction": f"direction|side|action|signal|decision|call|{FORECAST}",
}
_TEXT: dict[str, Callable[[Column], pd.Series]] = {
    "posted_at": lambda column: column.text.str.contains(r"\d[-/.]\d\d?[-/.]\d|^1\d{9}(?:\d{3})?$"),
    "symbol": lambda column: (
        column.text.str.fullmatch(r"\$?[A-Z]{1,5}([.-][A-Z]{1,2})?|\w{1,12}[-/]?USD[TC]?")
        & sides_of(column).isna()
    ),
    "direction": lambda column: sides_of(column).notna(),
}


@dataclass(frozen=True)
class Meaning:
    """What a number `means`, and why. Unless that is `evident`, the user is asked."""

    means: str
    reason: str
    evident: bool = True


def named(cells: Cells, found: Found, names: str) -> Column | None:
    """Returns the free column with the first of these names. `order.side` is named side too."""
    by_name: dict[str, list[Column]] = {}
    for column in free(cells, found):
        by_name.setdefault(name_key(column.name.rpartition(".")[2]), []).append(column)
    alike = next((by_name[key] for key in map(name_key, names.split()) if key in by_name), [])
    return alike[0] if len(alike) == 1 else None


def new_grades(cells: Cells, found: Found) -> Column | None:
    """Returns the column of analysts' ratings, where the direction only says how they changed.

    A downgrade from Strong Buy to Outperform is still a call to buy.
    """
    changes = found.get("direction")
    if changes is None or changes.text.str.fullmatch(_CHANGE).mean() <= 0.8:
        return None
    grades = (
        column
        for column in free(cells, found)
        if says(column.name, "grade|rating") and not says(column.name, _EARLIER)
    )
    return next(
        (column for column in grades if ratings(column.text, {}).notna().mean() > 0.5), None
    )


def sides_of(column: Column) -> pd.Series:
    return directions(column, {"0": "BEARISH"}).values


def numbers_of(column: Column) -> pd.Series:
    """Returns the column's numbers, or none unless it is mostly numbers."""
    is_plain = plain_numbers(column.text[:100]) is not None
    if not is_plain and column.text.str.contains(r"\d").sum() <= 0.8 * column.text.count():
        return pd.Series(dtype=float)
    try:
        numbers = column.numbers().values.dropna()
    except Ambiguity:
        numbers = pd.to_numeric(column.text.str.replace(",", "."), errors="coerce").dropna()
    return numbers if len(numbers) > 0.8 * column.text.count() else numbers[:0]


def sides_by_flag(is_short: Column) -> dict[str, str]:
    """Returns the side of each word in a column such as `is_short`, and of its opposite."""
    written = {word_key(word) for word in is_short.text.dropna().unique()}
    pairs = [pair for pair in FLAG_WORDS if not written.isdisjoint(pair)] or [("1", "0")]
    return {word: side for yes, no in pairs for word, side in ((no, "BULLISH"), (yes, "BEARISH"))}


def is_signed(numbers: pd.Series) -> bool:
    """Returns whether too many are negative to be strays."""
    return bool((numbers < 0).mean() > 0.05)


def is_named_as_outcome(name: str) -> bool:
    """A log often holds what came of each call, which would look like perfect skill."""
    foreseen = says(name, f"{FORECAST}|{CHANCE}|{CONFIDENCE}")
    hindsight = says(name, f"{_LATER}|{_RETURN}") and not foreseen
    return hindsight or (says(name, _OUTCOME) and not says(name, CHANCE))


def holds_outcome(column: Column, cells: Cells, found: Found) -> bool:
    """By its name, by when it is filled in, or by following a column that is named as one."""
    if is_named_as_outcome(column.name) or is_filled_later(column, found):
        return True
    own = _as_numbers(column)
    others = (cells.column(name) for name in cells.frame if is_named_as_outcome(name))
    # A forecast of a price follows the price that came, whatever its skill.
    return not says(column.name, f"{_PRICE}|target") and any(
        rank_correlation(own, _as_numbers(other)) > 0.95 for other in others
    )


def is_filled_later(column: Column, found: Found) -> bool:
    """Returns whether it is blank in the latest calls, and in hardly any before them."""
    filled = column.text.notna()
    if "posted_at" not in found or filled.all() or filled.sum() < _LEAST_ROWS:
        return False
    times = found["posted_at"].times("UTC").values
    last = times[filled].max()
    return bool(last < times.max() and filled[times < last].mean() > 0.97)


def _as_numbers(column: Column) -> pd.Series:
    numbers = numbers_of(column)
    return numbers if len(numbers) else sides_of(column).map({"BULLISH": 1, "BEARISH": -1}).dropna()


def rank_correlation(a: pd.Series, b: pd.Series) -> float:
    """Returns the size of Spearman's ρ, or NaN with too few rows that have both."""
    both = pd.concat([a, b], axis=1, join="inner").astype(float)
    return float(abs(both.corr("spearman", min_periods=_LEAST_ROWS).iloc[0, 1]))


def candidates(cells: Cells, found: Found, field: str) -> list[Column]:
    """Returns the free columns that look like a time, symbol or direction, likeliest first."""
    likely = [column for column in free(cells, found) if _TEXT[field](column).mean() > 0.8]
    if field == "direction":
        likely = [column for column in likely if not says(column.name, f"is|has|flag|{_COUNT}")]
        likely = [column for column in likely if not holds_outcome(column, cells, found)]
    if field == "posted_at":
        likely.sort(key=lambda column: not MADE_PUBLIC.fullmatch(name_key(column.name)))
    return sorted(likely, key=lambda c: (says(c.name, _OUTCOME), not says(c.name, _NAMES[field])))


def scores(cells: Cells, found: Found) -> list[Column]:
    """Returns the free columns that could say how sure a call is, the likeliest first."""
    merits = [(_merit(column, found), column) for column in free(cells, found)]
    ranked = sorted((pair for pair in merits if pair[0]), key=lambda pair: -pair[0])
    return [column for _, column in ranked if not holds_outcome(column, cells, found)]


def chances_of_each_move(cells: Cells, found: Found) -> tuple[Column, Column] | None:
    """Returns the chance of a rise and that of a fall, where these leave room for no move.

    A chance of a rise of 0.45 is then a call to buy, if that of a fall is 0.2.
    """
    ups, downs = (
        [column for column in free(cells, found) if re.fullmatch(pattern, name_key(column.name))]
        for pattern in (_CHANCE_UP, _CHANCE_DOWN)
    )
    if len(ups) != 1 or len(downs) != 1:
        return None
    both = (numbers_of(ups[0]) + numbers_of(downs[0])).dropna()
    if both.empty or numbers_of(ups[0]).nunique() < 3:
        return None
    shares = both / (1 if both.median() <= 1.02 else 100)
    return (ups[0], downs[0]) if 0.1 < shares.median() < 0.98 and shares.max() < 1.02 else None


def is_flag_or_count(column: Column) -> bool:
    numbers = numbers_of(column)
    whole = len(numbers) > 0 and (numbers % 1 == 0).all()
    flag = numbers.isin([0, 1]).all() and len(numbers) >= 10
    return bool(whole and (flag or says(column.name, f"is|has|flag|{_COUNT}")))


def is_a_place(column: Column) -> bool:
    """Returns whether the column numbers a list, such as a model's picks, whose best may be 1."""
    if not says(column.name, _PLACE):
        return False
    numbers = numbers_of(column)
    return bool(numbers.min() in (0, 1) and numbers.max() > 1 and (numbers % 1 == 0).all())


def _merit(column: Column, found: Found) -> int:
    """Returns 0 for a column that can't be the score."""
    name, numbers = column.name, numbers_of(column)
    if 2 * len(numbers) <= len(column.text) or is_flag_or_count(column) or says(name, _DOUBT):
        return 0
    if says(name, "target|label|y") and numbers.isin([-1, 0, 1, 2]).all():
        # These are the classes that a model was to predict.
        return 0
    is_of_a_trade = says(name, f"{_OF_A_TRADE}|{WEIGHT}|qty|quantity|shares")
    if is_of_a_trade and not says(name, f"{CONFIDENCE}|{CHANCE}|{_SCORE}|{_RETURN}"):
        return 0
    meaning = meaning_of(column, found)
    means = meaning.means
    if means == UNUSABLE or (numbers.nunique() == 1 and not says(name, CONFIDENCE)):
        return 0
    cases = {
        7: says(name, CONFIDENCE) and means == "confidence",
        6: means == "chance_up" and meaning.evident,
        5: means == "forecast_return",
        4: means == "price_target",
        0: says(name, f"{_FEATURE}|{_PRICE}|open|high|low"),
        3: says(name, f"{_SCORE}|{CHANCE}|{FORECAST}"),
        2: numbers.abs().max() <= 1,
        1: numbers.abs().max() <= 100,
    }
    return next((merit for merit, applies in cases.items() if applies), 0)


def meaning_of(column: Column, found: Found) -> Meaning:
    """Returns the first reading that fits."""
    name, numbers = column.name, numbers_of(column)
    forecast = says(name, FORECAST) and not says(name, "at")
    if numbers.empty and is_graded(column.text):
        return Meaning("score", f'"{name}" has ratings, which are scores from 2 to −2.')
    if numbers.empty:
        return Meaning("confidence", "")
    if forecast and says(name, _RETURN) and not says(name, CHANCE):
        return Meaning("forecast_return", f'"{name}" is named as a forecast of a return.')
    if is_signed(numbers):
        return _meaning_of_a_sign(name, numbers, found)
    if (says(name, "target|pt") and not says(name, WEIGHT)) or (forecast and says(name, _PRICE)):
        reason = f'"{name}" looks like a forecast of a price.'
        return Meaning("price_target", reason, says(name, _PRICE))
    shares = numbers / likely_scale(numbers)
    if "direction" in found:
        sides = sides_of(found["direction"])[shares.index]
        if not is_chance_of_a_move(name, shares, sides):
            return Meaning("confidence", "")
        bulls, bears = (shares[sides == side].mean() for side in ("BULLISH", "BEARISH"))
        if bulls < 0.5 or bears > 0.5:
            return Meaning(UNUSABLE, f'"{name}" looks like the chance of a fall.')
        reason = f'"{name}" is high for bullish calls and low for bearish: the chance of a rise.'
        return Meaning("chance_up", reason)
    if says(name, _FALL):
        return Meaning(UNUSABLE, f'"{name}" looks like the chance of a fall.')
    if says(name, CHANCE):
        return Meaning("chance_up", f'"{name}" looks like the chance of a rise.', says(name, _RISE))
    if says(name, CONFIDENCE):
        return Meaning("confidence", "")
    reason = f'"{name}" has no sign, and no column gives a direction. The highest would be bought.'
    symbols = found["symbol"].text.nunique() if "symbol" in found else 1
    return Meaning("factor" if symbols > 1 else "chance_up", reason, evident=False)


def _meaning_of_a_sign(name: str, numbers: pd.Series, found: Found) -> Meaning:
    """Returns that the numbers are scores, which is in doubt if their sign is not the side."""
    signs = numbers[:0]
    if "direction" in found:
        signs = (numbers * sides_of(found["direction"]).map(DIRECTIONS).astype(float)).dropna()
    n_against = int((signs < 0).sum())
    if n_against <= 0.2 * len(signs):
        return Meaning("score", f'"{name}" has a sign, and a size that is no probability.')
    if numbers.max() <= 0:
        reason = f'"{name}" is never above zero, like the logarithm of a chance.'
        return Meaning(UNUSABLE, f"{reason} By its size, the least sure calls would come first.")
    reason = (
        f'"{name}" has a sign that goes against the side in {count(n_against, "row")}. As a score, '
        "only its size would count."
    )
    return Meaning("score", reason, evident=False)


def price_columns(cells: Cells) -> list[str]:
    """Returns the columns of a log that could hold the price at each row's time.

    Copies count once.
    """
    names = [name for name in cells.frame if says(name, _PRICE) and not is_named_as_outcome(name)]
    foreseen = f"target|stop|limit|take|prev|previous|{FORECAST}"
    names = [name for name in names if says(name, "at") or not says(name, foreseen)]
    numbers = {name: numbers_of(cells.column(name)) for name in names}
    kept = {tuple(values): name for name, values in reversed(numbers.items()) if len(values)}
    return [name for name in names if name in kept.values()]


def free(cells: Cells, found: Found) -> list[Column]:
    """Returns the columns that no field has taken."""
    taken = {name for column in found.values() for name in column.sources}
    return [cells.column(name) for name in cells.frame if name not in taken]
