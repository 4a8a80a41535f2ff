"""The forward record: the calls that were on record in time, as they were seen then."""
