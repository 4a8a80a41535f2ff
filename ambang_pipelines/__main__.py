from ambang_pipelines.cli import main

main()
