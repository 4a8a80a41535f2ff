"""Users' files of curves and older ledgers, as marks and rows."""
