"""A synthetic study with a lucky band and a real one, and hypotheses about them."""

import numpy as np

from ambang_pipelines_tests.planted import calls, walks

SESSIONS, SPLIT = 400, 280


def claim(name, *lines, horizon="1d", estimand="mean_bps"):
    head = f'[[hypothesis]]\nname = "{name}"\nhorizon = "{horizon}"\nestimand = "{estimand}"\n'
    return head + "\n".join(['sign = "positive"', *lines, ""])


LUCKY, REAL = claim("lucky", "band = [0.7, 0.7]"), claim("real", "band = [0.9, 0.9]")


def planted_data():
    """Four calls a session. Those at 0.9 know the future; those at 0.7 only seem to, early on."""
    closes = walks(SESSIONS + 2, [1.0] * 4, seed=9)
    session, stock = np.repeat(np.arange(1, SESSIONS + 1), 4), np.tile([1, 2, 3, 4], SESSIONS)
    moves = (closes.shift(-1) / closes.shift(1)).to_numpy()
    knows = (stock == 4) | ((stock == 2) & (session <= SPLIT))
    bullish = ~knows | (moves[session, stock] > moves[session, 0])
    direction = np.where(bullish, "BULLISH", "BEARISH")
    signals = calls(session, closes.columns[stock], (5 + stock) / 10, direction, version=stock % 2)
    return closes, signals


def lock(ambang, study):
    done = ambang("preregister", study.folder)
    assert done.exit_code == 0, done.stderr
    return done.stdout
