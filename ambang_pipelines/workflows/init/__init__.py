"""`ambang init`: from the user's files to a commented `ambang.toml`."""
