"""A whole run that times the building of its page: `python -m ….page STUDY FILE`."""

import json
import sys
import time
from pathlib import Path

from ambang_pipelines.cli import main
from ambang_pipelines.report import publish


def timed(render, file):
    """Returns `render`, which then writes its CPU seconds and the page's bytes to the file."""

    def render_report(*arguments):
        start = time.process_time()
        page = render(*arguments)
        file.write_text(json.dumps([time.process_time() - start, len(page.encode())]))
        return page

    return render_report


if __name__ == "__main__":
    study, file = sys.argv[1:]
    publish.render_report = timed(publish.render_report, Path(file))
    sys.argv[1:] = ["run", study]
    main()
