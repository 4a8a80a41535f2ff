"""The templates. Everything that goes into them is escaped, in charts too."""

import base64
import hashlib
import re
from dataclasses import dataclass
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from ambang_pipelines.display.charts import Chart

_COMMAND = re.compile(r"`(ambang [a-z -]{1,30})`")
_WHOLE = re.compile(r"\b\d{4}-\d\d-\d\d\b|[+−][\d,.]{1,12}…[+−][\d,.]{1,12}")


@dataclass(frozen=True)
class Script:
    """The page's one script, and the hash by which its Content-Security-Policy lets it run."""

    text: Markup
    sha256: str


def script_of(*files: str) -> Script:
    """Returns these files of the templates' folder as one script."""
    text = "\n\n".join(['"use strict";', *map(render, files)])
    return Script(Markup(text), base64.b64encode(hashlib.sha256(text.encode()).digest()).decode())


def render(template: str, **values: object) -> str:
    text = _environment().get_template(template).render(**values)
    # A file name that is not UTF-8 must not stop the page from being written.
    return text.encode(errors="replace").decode()


def chart_svg(chart: Chart) -> str:
    """Returns one chart as an image that stands alone."""
    return render("image.svg.jinja", chart=chart)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("ambang_pipelines.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        # A template is compiled for one page, so folding its constants costs more than it saves.
        optimized=False,
    )
    # `tojson` escapes <, > and &, so that no text can end the element that holds it.
    compact = {"separators": (",", ":"), "ensure_ascii": False, "allow_nan": False}
    environment.policies["json.dumps_kwargs"] = compact
    environment.filters["prose"] = _prose
    environment.filters["kind"] = lambda value: type(value).__name__
    return environment


def _prose(text: str) -> Markup:
    """Returns the text, with commands set as code, and no break in a date or an interval."""
    marked = _COMMAND.sub(r"<code>\1</code>", str(escape(text)))
    return Markup(_WHOLE.sub(r'<span class="whole">\g<0></span>', marked))
