"""The rank test, for one look at a finished study: bootstrap, placebo and headline."""
