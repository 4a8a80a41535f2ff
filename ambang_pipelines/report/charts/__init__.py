"""Charts as data. The templates draw them as SVG whose text keeps its size at any width."""
