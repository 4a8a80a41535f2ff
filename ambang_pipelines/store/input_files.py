"""What an asset is handed for some of the user's files."""

from dataclasses import dataclass

from ambang_pipelines.study import Study


@dataclass(frozen=True)
class InputFiles:
    """Files that have been versioned, and may now be read: `study` says where and how.

    Its settings count among the inputs of the step.
    """

    study: Study
