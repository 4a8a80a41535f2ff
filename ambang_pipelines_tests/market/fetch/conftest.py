from ambang_pipelines_tests.market.fetch.offline import local_server  # noqa: F401
