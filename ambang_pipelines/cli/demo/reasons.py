"""What the example's models say for themselves. Only the day's move in it is true of the prices."""

# Each model's reasons to buy, and to sell.
_REASONS = {
    "sage": (
        [
            "Suppliers report fuller order books, and estimates have not caught up.",
            "Margins in the last filing were better than the headline suggests.",
            "Guidance looks cautious beside this quarter's shipments.",
        ],
        [
            "Inventory is growing faster than sales, so I expect estimates to fall.",
            "Its largest customer is cutting orders, which the price ignores.",
            "The last filing shows cash flow well behind earnings.",
        ],
    ),
    "scout": (
        [
            "Coverage of the new product is turning favourable.",
            "Two analysts raised their targets this week.",
            "The tone of the news has improved, though on few stories.",
        ],
        [
            "Complaints about the new product are spreading.",
            "A downgrade is being widely repeated.",
            "The tone of the news has soured, though on few stories.",
        ],
    ),
    "parrot": (
        ["Momentum favours the buyers.", "This looks like the start of a breakout."],
        ["Momentum favours the sellers.", "This looks like the start of a breakdown."],
    ),
    "mule": (
        ["It is too cheap, and has to bounce.", "The sellers are wrong, and will give up."],
        ["It is too dear, and has to fall.", "The buyers are wrong, and will give up."],
    ),
}
_HOLD = "The evidence is mixed, so I am staying out."


def reasoning(model: str, side: int, day_bps: int, choice: int) -> str:
    """Returns two sentences: the day's move, and one of the model's reasons for its side."""
    tenths = (abs(day_bps) + 5) // 10
    way = "Up" if day_bps > 0 else "Down"
    move = f"{way} {tenths // 10}.{tenths % 10}%" if tenths else "Flat"
    to_buy, to_sell = _REASONS[model]
    reasons = {1: to_buy, -1: to_sell, 0: [_HOLD]}[side]
    return f"{move} on the day. {reasons[choice % len(reasons)]}"
