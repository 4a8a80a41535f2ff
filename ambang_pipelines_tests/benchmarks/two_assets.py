"""Materialize markouts, the golden check and statistics alone, as a process of its own."""

import gc
import sys

gc.set_threshold(100_000)  # As the `ambang` command does.

if __name__ == "__main__":
    import dagster as dg

    from ambang_pipelines.defs.build import build_definitions
    from ambang_pipelines.defs.instance import open_instance
    from ambang_pipelines.store.resources import range_tags
    from ambang_pipelines.study import load_study

    study = load_study(sys.argv[1])
    defs = build_definitions(study)
    with open_instance(study.folder) as instance:
        dg.materialize(
            [*defs.assets, *defs.asset_checks],
            selection=["markouts", "statistics"],
            resources=defs.resources,
            instance=instance,
            tags=range_tags(study.horizons[0], study.horizons[-1]),
        )
