"""What a study keeps on disk: immutable tables, bars by symbol, append-only records."""
