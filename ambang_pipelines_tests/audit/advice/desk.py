"""The advice's tables, for synthetic calls and bars in memory. Every call is forward."""

from types import SimpleNamespace

from ambang_pipelines.audit.advice.deciding import Circumstances, advise, with_sizing
from ambang_pipelines.audit.advice.following import find_following, with_gates
from ambang_pipelines.audit.advice.learning import learn
from ambang_pipelines.audit.advice.replay import replay, summarize
from ambang_pipelines.audit.advice.rules import rules_of
from ambang_pipelines.audit.edge.calls import find_calls, taking_part
from ambang_pipelines.audit.edge.pieces import find_pieces
from ambang_pipelines.audit.edge.tables import EDGE_SESSIONS
from ambang_pipelines.audit.edge.verdicts import judge_edge
from ambang_pipelines.audit.markouts.frames import priced_frames
from ambang_pipelines.signals.sources import sources_of
from ambang_pipelines_tests.audit.edge.books import DAILY


def desk(signals, bars, horizon="1d", cost_bps=0, *, replayed=False, n_horizons=1, **settings):
    given = DAILY | {"dividends": None, "timezone": None, "session_close": "closing_minute"}
    given |= {"horizons": [horizon], "gate": 0.8, "cost_bps": cost_bps} | settings
    with priced_frames(signals, bars, None, **given) as priced:
        audit, market, made = priced.audit, priced.market, SimpleNamespace()
        made.calls = find_calls(priced.markouts, sources_of(priced.signals, None), audit)
        made.markouts, calls = priced.markouts, taking_part(made.calls)
        made.walk_forward, made.thresholds, made.recalibration, made.scores = learn(
            made.calls, made.markouts, audit.horizons, audit, is_probability=True
        )
        pieces = find_pieces(calls, audit.horizons, market.conventions, market.map_symbols)
        rules = [*rules_of(calls, made.walk_forward, pieces)]
        made.following = find_following(calls, rules, n_horizons, cost_bps)
        edge = judge_edge(made.calls, EDGE_SESSIONS.empty(), audit.horizons)
        tests = with_sizing(with_gates(made.following, made.thresholds), edge)
        made.advice = advise(edge["source"].drop_duplicates(), tests, tests, Circumstances(audit))
        if replayed:
            made.sessions = replay(
                calls, rules, market.history("SPY"), market.conventions, cost_bps
            )
            made.portfolio = summarize(made.sessions, market.conventions.calendar)
    return made


def of(table, source=None, **values):
    rows = table[table["source"].isna() if source is None else table["source"] == source]
    return rows[(rows[list(values)] == list(values.values())).all(axis=1)]
