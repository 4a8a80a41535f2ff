"""The exchange calendar, adjustment factors, price look-ups and indicators."""
