"""Cases chosen by keywords, as `load_datasets`, the `erbench` marker and the strategies do."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import unknown_name
from ..options import Role, settings_with
from ..problems.case import Case
from ..problems.conditions import Axis
from ..problems.equation import Suite
from ..suites.catalog import open_suites
from .configuration import read_settings, words
from .plan import cases_of, chosen_equations

_KEYWORDS = [
    *(o.name for o in settings_with(Role.SELECTS) if o.name not in ("shard", "perturb")),
    *("seeds", "skip_bad_rows", "equation"),
]


def choose_cases(
    keywords: Mapping[str, Any], axes: Mapping[str, Axis], directory: Path | None = None
) -> list[Case]:
    """Each keyword is the option `--erbench-<keyword>`, and `equation` picks equations by id."""
    given = {name: value for name, value in keywords.items() if value is not None}
    for name in given:
        if name not in _KEYWORDS:
            raise unknown_name("keyword", name, _KEYWORDS)
    settings = read_settings({"axis": "none"} | given)
    suites = open_suites(settings.suites, settings.seed, settings.skip_bad_rows, directory)
    if "equation" in given:
        suites = _with_ids(suites, words("equation", given["equation"]))
    return list(cases_of(chosen_equations(suites, settings), settings, axes))


def _with_ids(suites: list[Suite], ids: tuple[str, ...]) -> list[Suite]:
    known = dict.fromkeys(equation.id for suite in suites for equation in suite.equations)
    for wanted in ids:
        if wanted not in known:
            raise unknown_name("equation", wanted, known)
    return [replace(s, equations=tuple(e for e in s.equations if e.id in ids)) for s in suites]
