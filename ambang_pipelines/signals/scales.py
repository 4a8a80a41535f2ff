"""What full confidence is, in a log and for each of its sources.

`85%`, `7/10` and the words of `confidences` carry their own scale. Bare numbers are on the log's,
unless all that a source wrote shows another: fractions, marks out of 10, or per cent.
"""

import pandas as pd

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.reading import Column, Parsed, under
from ambang_pipelines.signals.values import evident_scale, likely_scale, split_scales
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.wording import count, listing


def read_scaled(
    column: Column, settings: SignalSettings, dated: pd.Series, sources: pd.Series
) -> tuple[Parsed, list[str]]:
    """Returns the confidences from 0 to 1, with any sign, and what to tell of their scales.

    Only `dated` rows decide a scale: a line of totals has no say.
    """
    own, bare = split_scales(column, settings)
    _require_known(settings, sources, column.section)
    sizes = bare[dated & ~sources.isin(list(settings.source_scales))].abs().dropna()
    shown = _shown_scales(sizes, sources, settings)
    usual = _usual_scale(column, bare, sizes, sources.map(shown), settings)
    apart = _apart(shown, usual, sources[sizes.index])
    if usual == 100 and settings.means == "confidence" and not settings.signed:
        _require_per_cent(column, sizes[~sources.isin(list(apart))], sources, settings)

    scales = sources.map(apart | settings.source_scales).astype(float).fillna(usual)
    # 9.5 / 10 must be the very number that `gate = 0.95` is.
    values = own.fillna(bare.where(scales == 1, (bare / scales).round(15)))
    reasons = column.parsed(values, "is not a number").reasons
    above = "is above the top of the scale, {:g}"
    if settings.means == "chance_up":
        above = "is above {:g}, which no chance can be"
    too_large = values.abs() > 1
    reasons[too_large] = [above.format(scale) for scale in scales[too_large]]
    if not settings.signed:
        reasons = reasons.mask(values < 0, "is negative")
    n_fractions = int(((bare.abs() > 0) & (bare.abs() < 1) & (scales > 1)).sum())
    warnings = _warnings(column, usual, apart, n_fractions)
    return Parsed(column, values.where(reasons.isna()), reasons), warnings


def _shown_scales(
    sizes: pd.Series, sources: pd.Series, settings: SignalSettings
) -> dict[str, float]:
    """Returns the scale of each source whose own numbers show one."""
    if not sizes.max() > 1 or sources.nunique() < 2:
        return {}
    # A signed score or a chance of 7 in 100 is ordinary. A confidence that never passes 10 is not.
    may_be_marks = settings.means == "confidence" and not settings.signed
    shown: dict[str, float] = {}
    for source, own in sizes[sizes > 0].groupby(sources):
        evident = evident_scale(own)
        if evident == 100 or (evident == 1 and own.min() < 1):
            shown[str(source)] = evident
        elif may_be_marks and 5 < own.max() <= 10:
            shown[str(source)] = 10
    return shown


def _usual_scale(
    column: Column, bare: pd.Series, sizes: pd.Series, shown: pd.Series, settings: SignalSettings
) -> float:
    """Returns the log's scale, or asks for it. `shown` has the scale of each row's source."""
    if settings.confidence_scale:
        return settings.confidence_scale
    scale = evident_scale(sizes)
    not_fractions = sizes[shown[sizes.index] != 1]
    if scale is None and len(not_fractions):
        scale = evident_scale(not_fractions)
    if settings.means == "chance_up" and scale not in (1, 100):
        raise column.ambiguity(
            bare.abs().idxmax(),
            "values above 1, which no chance can be",
            "Mend them, or say what stands for a certain rise",
            confidence_scale=likely_scale(sizes),
        )
    if scale is None:
        raise column.ambiguity(
            bare.abs().idxmax(),
            f"values from {bare.min():g} to {bare.max():g}, which leave its scale in doubt",
            "Say what full confidence is",
            confidence_scale=likely_scale(bare.abs()),
        )
    return scale


def _apart(shown: dict[str, float], usual: float, sources: pd.Series) -> dict[str, float]:
    """Returns the scales of the sources that are not on the `usual` one."""
    # On a scale of 20 or 1,000, marks under 10 or 100 are only low.
    others = {1: (10, 100), 5: (1, 10, 100), 10: (1, 100), 100: (1, 10)}.get(int(usual), (1,))
    apart = {source: scale for source, scale in shown.items() if scale in others}
    all_agree = len(set(apart.values())) == 1 and len(apart) == sources.nunique()
    return {} if all_agree else apart


def _require_per_cent(
    column: Column, sizes: pd.Series, sources: pd.Series, settings: SignalSettings
) -> None:
    """Asks about a source that never passes 5, in a log whose other sources write per cent."""
    tops = sizes.groupby(sources).max()
    low = tops[(tops > 0) & (tops <= 5)]
    if len(low) and tops.max() > 20:
        source = low.index[0]
        raise column.ambiguity(
            sizes[sources == source].idxmax(),
            f"nothing above {low[source]:g} from {source}, while other sources write per cent",
            "Say what its full confidence is",
            source_scales={**settings.source_scales, source: likely_scale(low[:1])},
        )


def _require_known(settings: SignalSettings, sources: pd.Series, section: str) -> None:
    if not settings.source_scales:
        return
    known = list(sources.dropna().unique())
    unknown = sorted(settings.source_scales.keys() - set(known))
    if unknown:
        raise InputError(
            f'source_scales{under(section)} names "{unknown[0]}", which made no call.',
            suggest(unknown[0], known[:50]) or "The log names no source, so set confidence_scale.",
        )


def _warnings(column: Column, usual: float, apart: dict[str, float], n_fractions: int) -> list[str]:
    warnings = []
    if apart:
        scales = listing(f"out of {scale:g} for {source}" for source, scale in apart.items())
        warnings.append(
            f'"{column.name}" is read out of {usual:g}, but {scales}, as their values show. If '
            f"that is wrong, set source_scales{under(column.section)}."
        )
    if n_fractions:
        warnings.append(
            f'"{column.name}" is between 0 and 1 in {count(n_fractions, "row")}, on a scale '
            f"of {usual:g}. Does the file mix two scales?"
        )
    return warnings
