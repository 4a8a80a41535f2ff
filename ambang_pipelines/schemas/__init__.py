"""One pandera schema per table: types, constraints and column descriptions."""
