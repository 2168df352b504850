"""The HTML report: one file that needs no network."""

from __future__ import annotations

import base64
import hashlib
import shlex
from collections.abc import Iterator
from importlib import resources
from typing import Any

from ..analysis.compare import compare
from ..analysis.gate import GateOutcome
from ..analysis.statistics import Rate, rate
from ..analysis.summary import CATASTROPHIC_R2, CLOSE_FIT_R2
from ..perturb.findings import rank_kinds
from ..results.run import Results
from ..results.settings import settings_to_json
from . import charts
from .case_table import payload
from .columns import counted, error_text, interval, p_text, percent, rate_text, short_name
from .figures import inline_svg
from .gate_text import gate_lines
from .heat_map import SHADES, HeatMap
from .overview import Entry, Overview, Run
from .palette import RESULT_STYLES, style_of
from .text import one_line, printable

_SCRIPTS = ("math.js", "plot.js", "cases.js")
_FILTERS = (counted, error_text, interval, one_line, p_text, percent, rate_text, short_name)
_MOST_COMPARED = 6
"""The number of pairs grows with the square; `erbench compare` has them all."""


def render_html(results: Results, outcome: GateOutcome | None = None) -> str:
    return html_of(Overview([Run(results, outcome)]))


def html_of(overview: Overview) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {each.__name__: each for each in _FILTERS}
    environment.filters |= {"svg": inline_svg, "number": "{:,}".format}
    return environment.get_template("report.html").render(_context(overview))


def _context(overview: Overview) -> dict[str, Any]:
    heat = HeatMap(overview)
    script = "\n".join(map(_asset, _SCRIPTS))
    graded = {entry.label: entry.records for entry in overview.graded}
    return {
        "overview": overview,
        "styles": {entry.label: style_of(i) for i, entry in enumerate(overview.entries)},
        "charts": charts,
        "heat": heat,
        "comparison": compare(graded) if 1 < len(graded) <= _MOST_COMPARED else None,
        "rank_kinds": rank_kinds,
        "gate_lines": gate_lines,
        "close_fits": _close_fits,
        "run_facts": _run_facts,
        "cases": payload(overview, heat),
        "css": _asset("report.css"),
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "SHADES": SHADES,
        "RESULT_STYLES": RESULT_STYLES,
        "CLOSE_FIT_R2": CLOSE_FIT_R2,
        "CATASTROPHIC_R2": CATASTROPHIC_R2,
    }


def _asset(name: str) -> str:
    return (resources.files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _close_fits(entry: Entry) -> Rate:
    return rate(r for r in entry.records if r.r2 is not None and r.r2 > CLOSE_FIT_R2)


def _run_facts(run: Run) -> Iterator[tuple[str, str]]:
    settings, environment = run.results.settings, run.results.environment
    for spec in settings.regressors:
        yield "regressor", shlex.join(spec.arguments())
    facts = settings_to_json(settings) | {k: v for k, v in environment.items() if k != "suites"}
    facts["versions"] = environment.get("regressors")
    for name, value in facts.items():
        if name != "regressors" and value not in (None, [], {}):
            yield name.replace("_", " "), _in_words(value)


def _in_words(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {each or ''}".strip() for key, each in value.items())
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return ("on" if value else "off") if isinstance(value, bool) else str(value)
