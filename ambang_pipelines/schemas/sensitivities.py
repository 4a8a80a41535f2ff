"""Sensitivities: how much the estimates owe to a choice of method, or to a quirk of the data."""

from ambang_pipelines.audit.markouts.statuses import PRICED, STATUSES
from ambang_pipelines.audit.ranks.labels import ESTIMANDS, ESTIMANDS_AND_MEAN
from ambang_pipelines.audit.ranks.tables import estimate_columns
from ambang_pipelines.store.table import Table, flag, instant, integer, number, text

REPEATS = Table(
    "repeats",
    "One row per horizon, estimand and way of counting the signals of one cluster.",
    {
        "variant": text("What is counted.", among=["all_rows", "earliest_row", "cluster_means"]),
        **estimate_columns(ESTIMANDS),
        "shift": number("This estimate minus that of all rows.", null=True),
        "tripped": flag("ρ shifts by more than 0.02: signals and bets give different answers."),
    },
    key=("horizon", "variant", "estimand"),
    by_horizon=True,
)

CLUSTER_PROFILE = Table(
    "cluster_profile",
    "One row per size of cluster, over all equity signals.",
    {
        "size": integer("Signals in one cluster."),
        "n_clusters": integer("How many clusters have that size."),
        "n_signals": integer("How many signals they hold."),
        "share": number("Their share of the equity signals.", low=0, high=1),
        "n_mixed": integer("How many of the clusters hold more than one confidence."),
        "mean_confidence": number("The mean confidence of their signals."),
    },
    key=("size",),
)

REPEATED_CONTENT = Table(
    "repeated_content",
    "One row per group of signals that look like one post. They are reported, never removed.",
    {
        "shared": text("What they share.", among=["bare_id", "source_symbol_time", "text"]),
        "value": text("The shared value, shortened to 200 characters."),
        "n_signals": integer("How many signals share it.", low=2),
        "n_symbols": integer("How many symbols they name."),
        "first_at": instant("The earliest posted_at."),
        "last_at": instant("The latest."),
        "signal_ids": text("The first 20 signals, separated by spaces."),
    },
)

PRICE_BASIS = Table(
    "price_basis",
    "One row per horizon, estimand and pricing choice, with all other choices as the study's.",
    {
        "choice": text("What varies.", among=["adjustment", "session_close", "terminal_prints"]),
        "variant": text("The option taken."),
        "in_use": flag("The study itself takes this option."),
        **estimate_columns(ESTIMANDS),
        "shift": number("This estimate minus the study's own.", null=True),
        "n_changed": integer("Signals whose return differs from the study's own.", null=True),
        "note": text("Why the given prices don't allow this option, if so.", null=True),
    },
    key=("horizon", "choice", "variant", "estimand"),
    by_horizon=True,
)

WORTH = Table(
    "worth",
    "One row per horizon and measure of what the gate is worth.",
    {
        **estimate_columns(
            [
                "gate_mean_bps",
                "rejected_mean_bps",
                "gate_minus_rejected_bps",
                "gate_net_bps",
                "break_even_cost_bps",
            ]
        ),
        "cost_bps": number("The round-trip cost that gate_net_bps is net of.", low=0),
    },
    key=("horizon", "estimand"),
    by_horizon=True,
)

BETAS = Table(
    "betas",
    "One row per priced signal and horizon, with its symbol's beta as it was known at T0.",
    {
        "signal_id": text("The signal."),
        "horizon": text("How long after T0 the signal is marked."),
        "beta": number("From the 60 daily returns before T0's session, if they exist.", null=True),
        "beta_adjusted_bps": number("signed_bps less beta times the benchmark's.", null=True),
    },
    key=("signal_id", "horizon"),
    by_horizon=True,
)

BETA = Table(
    "beta",
    "One row per horizon, estimand and hedge, over the priced signals that have a beta.",
    {
        "hedge": text(
            "The benchmark is subtracted once (unit), or beta times (fitted). "
            "The exposure is the first markout minus the second: what beta alone earned.",
            among=["unit", "fitted", "exposure"],
        ),
        **estimate_columns(ESTIMANDS),
        "posing": flag("Significant with the unit hedge, and mostly gone with the fitted one."),
    },
    key=("horizon", "hedge", "estimand"),
    by_horizon=True,
)

BOOK_MIX = Table(
    "book_mix",
    "One row per horizon for the priced signals, and one for those of them that pass the gate.",
    {
        "horizon": text("How long after T0 the signals are marked."),
        "scope": text("Which signals.", among=["book", "gate"]),
        "n": integer("How many they are."),
        "long_share": number("The share that is bullish.", low=0, high=1, null=True),
        "n_no_beta": integer("How many have no beta."),
        "mean_beta": number("The mean beta of the others.", null=True),
        "beta_confidence_spearman": number("Beta's rank correlation with confidence.", null=True),
        "benchmark_mean_bps": number("The benchmark's mean return over their windows.", null=True),
        "benchmark_span_bps": number("Its return from their first T0 to the last exit.", null=True),
    },
    key=("horizon", "scope"),
    by_horizon=True,
)

MISSINGNESS = Table(
    "missingness",
    "One row per horizon and group of equity signals, with how many of them have no price.",
    {
        "grouping": text("What groups them.", among=["direction", "source", "gate", "screen"]),
        "cell": text("The group; null for signals with no source, or no flag.", null=True),
        **estimate_columns(["unpriced_share_minus_rest"]),
        "n_unpriced": integer("How many of its n signals have no price."),
        "unpriced_share": number("Their share.", low=0, high=1),
        **{
            f"n_{status}": integer(f"How many are {status}.")
            for status in STATUSES
            if status not in PRICED
        },
    },
    by_horizon=True,
)

ANCHORS = Table(
    "anchors",
    "One row per other time column, horizon and estimand, with T0 taken from that time.",
    {
        "anchor": text('The column, or "fill" for the first position matched to each signal.'),
        **estimate_columns([*ESTIMANDS_AND_MEAN, "minus_posted_bps"]),
        "from_posted": number("The same signals' estimate with T0 from posted_at.", null=True),
        "n_unjoined": integer("Equity signals that have no such time."),
        "n_unpriced": integer("Those that have one, and lack a price from it or from posted_at."),
    },
    key=("horizon", "anchor", "estimand"),
)

LATENCIES = Table(
    "latencies",
    "One row per pair of time columns, with the delay from the one to the other.",
    {
        "since": text("The column that comes first: posted_at, then the anchors as listed."),
        "until": text("The other."),
        "n": integer("Equity signals that have both times."),
        "n_unjoined": integer("Those that lack either."),
        "n_negative": integer("Those whose second time is the earlier one."),
        "median_seconds": number("The median delay.", null=True),
        "p90_seconds": number("Nine in ten are no longer than this.", null=True),
        "max_seconds": number("The longest.", null=True),
    },
    key=("since", "until"),
)
