"""Users' files, vendors' APIs and the review endpoint, turned into clean frames."""
