"""The HTML report: one file that needs no network."""

from __future__ import annotations

import base64
import hashlib
import shlex
from collections.abc import Callable, Iterator
from importlib import resources
from typing import Any

from ..analysis.compare import SIGNIFICANT
from ..analysis.statistics import Rate, rate
from ..analysis.subset import suite_names
from ..analysis.summary import CATASTROPHIC_R2, CLOSE_FIT_R2
from ..analysis.time_to_recovery import SCORED_DECADES
from ..perturb.findings import rank_kinds
from ..results.results import Results
from ..results.settings import settings_to_json
from . import charts, columns
from .budget_charts import budget_charts, sweep_charts
from .case_table import payload
from .diagnosis_text import cause_sentence, miss_sentences, no_cause_sentences
from .entry import Entry, ReportedRun
from .facts import facts, median_text
from .figures import inline_svg
from .findings_text import search_result
from .heat_map import SHADES, HeatMap
from .links import cases_link
from .overview import Overview
from .palette import DARK_COLOURS, RESULT_STYLES
from .ranking_charts import ranking_charts
from .standings import Standings
from .text import one_line, printable

_SCRIPTS = ("math.js", "plot.js", "address.js", "cases.js", "rows.js", "heat.js", "table.js")
_STYLE_SHEETS = ("report.css", "cases.css")
_FILTERS: tuple[Callable[..., Any], ...] = (
    *(columns.amount, columns.counted, columns.error_text, columns.interval, columns.p_text),
    *(columns.percent, columns.rate_text, columns.short_name, one_line, search_result),
)
_FUNCTIONS: tuple[Callable[..., Any], ...] = (
    *(budget_charts, sweep_charts, ranking_charts, cases_link, facts, median_text, rank_kinds),
    *(cause_sentence, miss_sentences, no_cause_sentences, suite_names),
)
_MOST_DUELS = 28
"""All pairs of eight regressors. `erbench compare` has no such limit."""


def render_html(results: Results) -> str:
    return html_of(Overview.of_run(results))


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
    return {each.__name__: each for each in _FUNCTIONS} | {
        "overview": overview,
        "charts": charts,
        "heat": heat,
        "standings": Standings(overview) if overview.duels else None,
        "tests": overview.comparison.paired if len(overview.duels) <= _MOST_DUELS else [],
        "close_fits": _close_fits,
        "run_facts": _run_facts,
        "cases": payload(overview, heat),
        "css": "\n".join(map(_asset, _STYLE_SHEETS)),
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "SHADES": SHADES,
        "DARK_COLOURS": DARK_COLOURS,
        "RESULT_STYLES": RESULT_STYLES,
        "CLOSE_FIT_R2": CLOSE_FIT_R2,
        "CATASTROPHIC_R2": CATASTROPHIC_R2,
        "SCORED_DECADES": SCORED_DECADES,
        "SIGNIFICANT": SIGNIFICANT,
    }


def _asset(name: str) -> str:
    return (resources.files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _close_fits(entry: Entry) -> Rate:
    return rate(r for r in entry.records if r.r2 is not None and r.r2 > CLOSE_FIT_R2)


def _run_facts(run: ReportedRun) -> Iterator[tuple[str, str]]:
    settings, environment = run.results.settings, run.results.environment.to_json()
    for spec in settings.regressors:
        yield "regressor", shlex.join(spec.arguments())
    entries = settings_to_json(settings) | environment | {"suites": list(settings.suites)}
    entries["versions"] = environment.get("regressors")
    for name, value in entries.items():
        if name not in ("regressors", "coverage") and value not in (None, [], {}):
            yield name.replace("_", " "), _in_words(value)


def _in_words(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {each or ''}".strip() for key, each in value.items())
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return ("on" if value else "off") if isinstance(value, bool) else str(value)
