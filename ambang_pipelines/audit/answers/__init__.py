"""The one place that composes the answers of the first screen."""
