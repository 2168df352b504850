"""Write a results file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..analysis import breakdown
from ..analysis.caveats import caveats
from ..analysis.statistics import rate
from ..analysis.subset import estimates
from ..analysis.summary import totals
from ..results.file import file_lines
from ..results.record import Record
from ..results.results import Results
from ..results.writing import write_whole


def write_results(results: Results, path: Path) -> None:
    """Write a results file, with the summary of its records at the top."""
    write_whole(path, file_lines(results, summarize(results)))


def summarize(results: Results) -> dict[str, Any]:
    """The `summary` of the results file. Nothing reads it back: the records are the source."""
    return {
        "caveats": [caveat.text for caveat in caveats(results)],
        "regressors": {
            label: _regressor_summary(results, records)
            for label, records in results.by_regressor().items()
        },
    }


def _regressor_summary(results: Results, records: list[Record]) -> dict[str, Any]:
    estimated = estimates(results, records)
    return totals(records).to_json() | {
        "by_suite": _rates(breakdown.by_suite(records)),
        "estimated": {name: estimate.to_json() for name, estimate in estimated.items()},
        "by_axis": {axis: _rates(rows) for axis, rows in breakdown.by_axis(records).items()},
        "by_complexity": _rates(breakdown.by_complexity(records)),
        "by_variables": _rates(breakdown.by_variables(records)),
    }


def _rates(groups: breakdown.Groups) -> dict[str, dict[str, Any]]:
    return {name: rate(records).to_json() for name, records in groups.items()}
