"""The two sides of a call, with the sign that each gives a return."""

DIRECTIONS = {"BULLISH": 1, "BEARISH": -1}
