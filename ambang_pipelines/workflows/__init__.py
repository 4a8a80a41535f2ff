"""Files joined to domain functions, without Dagster."""
