"""From a call to its return against the benchmark, at each horizon."""
