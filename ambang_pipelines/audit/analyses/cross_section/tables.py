"""The cross-section's tables."""

from typing import Annotated

from ambang_pipelines.rows import TableRow
from ambang_pipelines.store.table import Table, day, integer, number, text

FEWEST_SYMBOLS = 10
N_QUANTILES = 5

_HORIZON = {"horizon": text("The horizon.")}
_MEAN_IC = {
    "most_symbols": integer("The most priced symbols that any one session has."),
    "n_sessions": integer("The sessions that have an ic."),
    "mean_ic": number("The mean of their ic.", null=True),
    "low": number("The lower end of its 95% interval. Null with too few sessions.", null=True),
    "high": number("The upper end.", null=True),
    "ic_std": number("The sample deviation of their ic.", low=0, null=True),
    "ic_ratio": number("mean_ic / ic_std, not annualized.", null=True),
    "share_positive": number("The share of them with an ic above 0.", low=0, high=1, null=True),
}
_ENDS_BPS = {
    "low_bps": number("The lower end of its 95% interval. Null with too few sessions.", null=True),
    "high_bps": number("The upper end.", null=True),
}

IC = Table(
    "ic",
    "One row per horizon and session with at least 10 priced symbols: the information coefficient.",
    _HORIZON
    | {
        "session": day("The session of entry."),
        "n": integer("Its priced symbols, neutral ones included.", low=FEWEST_SYMBOLS),
        "ic": number(
            "Spearman's ρ of the signed score and the stock's return. Null if either is constant.",
            low=-1,
            high=1,
            null=True,
        ),
        "spread_bps": number("The top quintile's mean return less the bottom one's.", null=True),
        "autocorrelation": number(
            "The correlation of the scores' ranks with those of a horizon earlier.", null=True
        ),
    },
    key=("horizon", "session"),
    by_horizon=True,
)

QUANTILES = Table(
    "quantiles",
    "One row per horizon and quintile of the signed score, taken within each session.",
    _HORIZON
    | {
        "quantile": integer("From 1, the lowest scores, to 5.", low=1),
        "n": integer("Its symbols, summed over the sessions."),
        "n_sessions": integer("The sessions on which it had any."),
        "mean_bps": number("Its stocks' mean return, with each session counted alike."),
        "excess_bps": number("That, less the mean of all symbols in the same session."),
        **_ENDS_BPS,
        "turnover": number(
            "The mean share of its symbols that were not in it a horizon earlier.",
            low=0,
            high=1,
            null=True,
        ),
    },
    key=("horizon", "quantile"),
    by_horizon=True,
)

IC_SUMMARY = Table(
    "ic_summary",
    "One row per horizon: the cross-section over all sessions, and where its rows went.",
    _HORIZON
    | _MEAN_IC
    | {
        "spread_bps": number("The mean of the sessions' spread_bps, before costs.", null=True),
        **_ENDS_BPS,
        "autocorrelation": number("The mean of the sessions' autocorrelation.", null=True),
        "n_rows": integer("The calls and neutral rows. Those not counted below take part."),
        "n_later": integer("Those entered after their symbol's first entry of the session."),
        "n_unpriced": integer("Those with no score, or with no return so far."),
        "n_thin": integer("Those in a session with fewer than 10 priced symbols."),
    },
    key=("horizon",),
    by_horizon=True,
)
IcRow = Annotated[TableRow, IC_SUMMARY]

IC_WITHIN = Table(
    "ic_within",
    "One row per horizon and source, or value of groups under [audit]: the mean ic within it.",
    _HORIZON
    | {
        "split": text("What the cells are.", among=["group", "source"]),
        "cell": text("A group or a source. Null for all groups, each ranked apart.", null=True),
    }
    | _MEAN_IC,
    key=("horizon", "split", "cell"),
    by_horizon=True,
)
